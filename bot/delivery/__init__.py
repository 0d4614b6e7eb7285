"""Talking to Telegram: fetching updates, and sending what the outbox holds at the pace it allows."""
