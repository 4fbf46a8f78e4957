"""What to try, and how hard: at a point, over a range, and for a Lyapunov function. Nothing here is trusted."""
