"""The ids that every subword vocabulary reserves."""

PAD, UNKNOWN, START, END, MASK = range(5)
RESERVED = 5
