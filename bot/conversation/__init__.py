"""The participant's conversation, as rules: events in, messages out, with no I/O and no clock."""
