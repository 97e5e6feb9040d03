"""The ids that every subword vocabulary reserves."""

PAD, UNKNOWN, START, END, MASK = range(5)
RESERVED = 5

# Words with a subword of their own. No text has them, because a token's `&` is escaped.
PLACEHOLDERS = "&1;", "&2;", "&3;", "&4;"
