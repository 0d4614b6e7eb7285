"""The application: command line, conversation, store, delivery, researchers' chat and simulator."""
