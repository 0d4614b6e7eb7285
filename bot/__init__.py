"""The application: command line, conversation, store, delivery and the Telegram simulator."""
