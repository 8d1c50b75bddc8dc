"""What Pulse sends: the views that messages show, the outbox, and the people and mailboxes that get them."""
