"""What would break a study, and what would spoil its result."""
