"""Reading users' numbers, recognising numbers from their digits, and exact linear algebra."""
