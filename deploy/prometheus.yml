scrape_configs:
  - job_name: phalanx
    scrape_interval: 15s
    static_configs:
      - targets: ["phalanx:7421"]
