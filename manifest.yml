# Paste into https://api.slack.com/apps → Create New App → From a manifest.
# docs/reference/security.md gives the reason for each scope, and settings.md there the changes for HTTP mode.
display_information:
  name: Pulse
  description: Holds the goal of your automated workflows, and tells you when one goes quiet.
  background_color: "#1d2b4f"
features:
  app_home:
    home_tab_enabled: true
    messages_tab_enabled: true
    messages_tab_read_only_enabled: false
  bot_user:
    display_name: Pulse
    always_online: true
  slash_commands:
    - command: /pulse
      description: Goals, their status and their decisions
      usage_hint: help | new | list | status GOAL
      should_escape: true
oauth_config:
  scopes:
    bot:
      - app_mentions:read
      - channels:history
      - channels:read
      - chat:write
      - chat:write.customize
      - commands
      - files:read
      - files:write
      - groups:history
      - groups:read
      - im:history
      - im:read
      - im:write
      - mpim:history
      - mpim:read
      - users:read
settings:
  event_subscriptions:
    bot_events:
      - app_home_opened
      - app_mention
      - message.channels
      - message.groups
      - message.im
      - message.mpim
  interactivity:
    is_enabled: true
  org_deploy_enabled: false
  socket_mode_enabled: true
  token_rotation_enabled: false
