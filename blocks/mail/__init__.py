"""Mails and their pages, made from the blocks that Slack is sent, so that each sentence is written once."""
