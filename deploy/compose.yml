# One Pulse on SQLite. With .env in the clone's root: docker compose -f deploy/compose.yml up -d --build
name: pulse
services:
  pulse:
    build:
      context: ..
      dockerfile: deploy/Dockerfile
    env_file: ../.env
    # These outrank .env, whose values are for a Pulse outside a container.
    environment:
      PULSE_HOME: /data
      PULSE_HOST: 0.0.0.0
      PULSE_PORT: "8720"
    # For an HTTPS proxy on this machine.
    ports:
      - 127.0.0.1:8720:8720
    volumes:
      - data:/data
      # Workflows' folders, for `pulse apply /workflows/NAME`. Their commands run as user 10001.
      # - /srv/workflows:/workflows
    # A container that is made afresh stays the same machine.
    hostname: pulse
    # Reaps the processes that a step leaves behind.
    init: true
    restart: unless-stopped
    stop_grace_period: 45s
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    logging:
      driver: local
volumes:
  data:
