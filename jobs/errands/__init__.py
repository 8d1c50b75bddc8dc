"""What is fetched for the agent from beyond its transaction: files, rows and Slack's threads."""
