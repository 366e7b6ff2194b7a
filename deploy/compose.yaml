# A server, and Prometheus to watch it:
#   PHALANX_PUBLIC_ADDRESS=play.example.com docker compose -f deploy/compose.yaml up -d
name: phalanx

services:
  phalanx:
    build: ..
    image: phalanx
    environment:
      PHALANX_PUBLIC_ADDRESS: ${PHALANX_PUBLIC_ADDRESS:?set it to the name by which players reach this machine}
      # The page gets its certificate from Let's Encrypt, whose terms this accepts.
      PHALANX_ACME: "true"
      PHALANX_KEEP_FOR: 30days
    ports:
      - 7420:7420/udp
      - 443:7422/tcp
      # The API is not encrypted.
      - 127.0.0.1:7421:7421/tcp
    volumes:
      - data:/data
    read_only: true
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    restart: unless-stopped
    # Suspending waits up to 20 s for a match that is stuck.
    stop_grace_period: 40s

  prometheus:
    image: docker.io/prom/prometheus:v3.5.0
    ports:
      - 127.0.0.1:9090:9090/tcp
    volumes:
      - ./prometheus.yml:/etc/prometheus/prometheus.yml:ro
      - metrics:/prometheus
    restart: unless-stopped

volumes:
  data:
  metrics:
