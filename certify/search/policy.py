"""How hard the search tries. Every threshold that decides what is tried next stands here, with its reason.

None of them can make a result wrong, since the kernel checks whatever is found. Work is in the seconds of a cost model
(sdp/newton.py). It is counted and never timed, so the same input gives the same certificate.
"""

from dataclasses import dataclass

from .outcome import Options

# Limits. A dense solve past these needs more memory and time than a workstation has.
MOST_VECTORS = 1100
MOST_ROWS = 6000

# Sizes of a problem, in free vectors.
TINY = 5  # the squares of a bound that is not exact are still short enough to write out
VERY_SMALL = 8  # such a bound is still worth a proof with fewer inequalities
SMALL = 12  # past it, a witness is first guessed, and no exact value is sought among deeply nested roots
LARGE = 36  # past it, a step in higher precision is too dear for an extra
HUGE = 48  # past it, six digits will do for a witness, as more would need nearly all rows
MOST_FOR_EXACT_VALUE = 70  # the exact linear algebra on a face grows with the cube

# Allowances of work.
EXTRAS = 2.0  # for what nobody asked for: the exact value, an exact witness, a short proof, one reduction
WANTED = 10.0  # for the default width
NEEDED = 40.0  # for an upper bound that is missing or poor, and for --exact
INSISTED = 240.0  # for the width that --digits asks for
CHECKING_UPPER = 30.0  # more, for the kernel on a nearby bound: without that there is no result
CHECKING_A_PAIR = 1e-4  # more, for each pair of samples that a witness must satisfy
RECESSION_STEPS = 200  # more, in steps of the solver: a reduction solves several programs of the same size

# Relative widths of the bounds.
DEFAULT_WIDTH = 5e-10  # nine digits
UPPER_ONLY_WIDTH = 5e-7  # six digits, as many as PEPit prints
NAMED_SOLVER_WIDTH = 1e-4  # with --upper-only; the user chose that solver, and ours should not take over lightly
POOR_WIDTH = 1e-6  # doubles have failed on a bound that is wider
USELESS_WIDTH = 1e-3  # even a rough witness is better than one that is further off
MEMBERS_MARGIN = 1e-5  # of the width: how far inside its class a linear member lies, as each step multiplies the loss

# Relative accuracies of a solve.
FINE_GOAL = 1e-11  # as far as doubles go
ROUGH_GOAL = 1e-7  # enough for six digits, and before the slow last steps
RESOLVED = 1e-3  # a solve that is less accurate says nothing about the value, unless that is zero
LOST = 1e-2  # less accurate still, and with a gap above `LOST_GAP`, it is going nowhere
LOST_GAP = 1e-5
STUCK_GAP = 1e-3  # a gap that stays above this share of the start's has not begun to close
ZERO_GOAL = 1e-40  # a value that is still unresolved here is taken to be zero, and is rounded as it is
ROUNDING_ROOM = 50  # a solve is this much more accurate than the width that is wanted of it
SAME_VALUE = 10  # two values within this many errors of the solve cannot be told apart

# Data that rule out an exact value, unless it does not depend on most of them.
LONG_BITS = 40  # a number with more has 12 digits or more, like a float that was printed
MOST_LONG_NUMBERS = 3  # a value is at least quadratic in each, and recognising it takes twice its own digits
SHORT_VALUE_GOAL = 1e-40  # by this accuracy, a value that depends on one long number, as on a unit, has shown

# Rows.
MOST_ROUNDS = 14  # each adds twice as many rows for each sample, so by then all are in
CHEAP_STEP = 0.006  # with all rows; below it, choosing rows does not pay
FAIR_STEP = 0.1  # below it, all rows are better than many rounds
STEEP_FALL = 0.8  # of the value in the first round: a sign that the first rows were the wrong ones
TRADING_GOAL = 0.03  # the accuracy of the rough solves that trade rows
TRADED_ROWS = 3  # taken in for each sample
KEPT_ROWS = 7  # for each free vector, of those that matter most
SAME_ON_A_LINE = 4e-7  # an instance this close to the value shows that no row lowers it by the upper-only width
STEPS_OF_A_SOLVE = 30

# Reductions and restarts.
MOST_REDUCTIONS = 8  # each costs a solve of a cone, and a chain this long is more likely noise
START_SIZES = (1e2, 1e4, 1e8)  # for a solution that is far larger than the usual start
GROWN = 1e3  # a scaled Gram entry past this is on its way to a much larger solution
MOST_RESCALINGS = 40  # each gains about six digits, and coefficients end at 1e150

# Readability.
LONGEST_VALUE = 5000  # characters; a longer "exact" value is an accident of rounding, or of no use
STEPS_OF_A_TRIAL = 20  # of the solver, to see whether a row can be dropped
TRIAL_GOALS = (1e-1, 1e-2, 1e-4, ROUGH_GOAL)  # a row that is needed mostly shows at once
SIZE_OF_ZERO = 1e-2  # in the solver's units, to measure the error of a value that is zero
LONGEST_SQUARES = 20_000  # characters, past which the squares are left to the kernel
SIMPLE_DEGREE = 4  # of a number field; in a larger one, no choice of weights is short
SHORT_BITS = 14  # a proof with no longer numbers reads well as it is, and a witness is bettered only in dimensions
MOST_DIMENSIONS, MOST_DIMENSIONS_IF_LARGER = 6, 3  # of a counterexample, for a `SMALL` problem or not
BALL_SIZES = (4.0, 100.0)  # mean squared lengths, in the solver's units, within which a counterexample is first sought
UNBOUNDED_BALL_SIZES = (*BALL_SIZES, 1e4, 1e6)  # with no worst case to fall back on, larger ones are worth a try
ROOM_ABOVE_CLAIM = 0.01  # relative, that such a ball must leave for rounding
SHORT_PROOF_BITS = 400  # a proof with fewer rows gets this precision, or that of the proof that it replaces
MOST_FOR_SHORT_PROOF = 20  # free vectors; with more, the squares alone fill a page
INEQUALITY_LENGTH = 50  # in characters, besides its weight
ENTRY_LENGTH = 30  # of a matrix that is not written as squares
CLEARLY_SHORTER = 0.75  # of the best proof's length; a second proof that saves less is only more to read
SLACK_FOR_ROWS = (0.15, 0.6)  # the shares of a loose claim's slack that dropping rows may use; rounding gets the rest
LEAST_SLACK = 1e-6  # relative; with less, rounding saves few digits
REMOTE = 2.0  # past it, an inequality is between distant samples, and is used only if the best proof has it
NEARLY_ALL_SLACK = 0.9  # a claim with long numbers is proved by way of the simplest fraction past this share
VECTOR_ERRORS = (0.2, 0.02)  # by which the vectors at which the best proof uses a matrix inequality are rounded
GRIDS = tuple(2**k for k in range(16))  # the precisions to which multipliers are rounded, coarsest first
GRIDS_TRIED = 3  # of those that give a proof: the coarsest may leave the squares too little room

# Named members.
NAMED_MEMBERS = 1.0  # the work of the search in floats; each rounding may take as much again
MOST_FOR_MEMBERS = 250  # free vectors; with more, one climb takes the whole allowance
MOST_MEMBER_DIMENSIONS = 4  # past two only for a partition, with an axis for each block
MOST_FREE_SAMPLES = 14  # of functions that are left to their rules, whose number grows with the square
MEMBER_SAMPLES = 200  # random runs for each shape of a small problem
MEMBER_STARTS = 3  # the best of those, from which to climb
MEMBER_STEPS = 60  # of one climb; with so few unknowns, one that needs more is not converging
SAME_PEAK = 1e-10  # relative; a shape that gains less over a simpler one gains only rounding errors
SHARE_OF_GAP = 1e-3  # of the distance to the upper bound, that a lower bound may give up for short numbers

# Over a range.
RANGE_WORK = 60_000_000  # for each stage, in the kernel's units
RANGE_SOLVE = 8.0  # for one solve in rising precision
MOST_VECTORS_ON_A_RANGE = 30  # elimination over rational functions is hopeless with more
MOST_GENERIC_POINTS = 2  # if two faces are not optimal everywhere, the range has cases
CLAIM_TESTS, CLAIM_TESTS_IF_LARGER = 10, 3  # samples at which a claim is tested first, for a `SMALL` problem or not
MOST_REFUTATIONS = 3  # exact searches for a counterexample; twice as many where a sign is known to fail
CLEAR_EXCESS = 1e-5  # over the claim, relative, before floats are believed enough to search
MORE_SAMPLES = 10  # a claim leaves freedom, and the samples alone keep its multipliers feasible
FEW_REMOTE = 8  # with more inequalities between distant samples, a proof without them is tried first

# For a linear rate.
RATE_DIGITS = 7
MOST_STEPS_IN_POTENTIAL = 2  # whose oracle answers a potential may look at
MOST_VECTORS_IN_POTENTIAL = 12  # the method of centres is dense in all of V's coefficients


@dataclass(frozen=True)
class Goals:
    """What the options ask of a search at a point."""

    width: float
    first_accuracy: float
    insists: bool

    @classmethod
    def of(cls, options: Options, vectors: int) -> "Goals":
        width = DEFAULT_WIDTH
        if options.digits:
            width = 10.0 ** -(options.digits + 1)
        elif options.upper_only:
            width = NAMED_SOLVER_WIDTH if options.named_solver else UPPER_ONLY_WIDTH
        is_rough = options.upper_only or vectors > LARGE
        return cls(width, ROUGH_GOAL if is_rough else FINE_GOAL, bool(options.exact or options.digits))
