"""The researchers' side of the chat: access, commands, digests and reports."""
