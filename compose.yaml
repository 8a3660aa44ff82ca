# Settings come from the environment, or from a .env file beside this one. See docs/deployment.md.
name: macau-explorer

x-container: &container
  image: macau-explorer
  pull_policy: never
  init: true
  read_only: true
  restart: unless-stopped
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  logging:
    driver: local

x-dask: &dask
  <<: *container
  profiles: [dask]
  # Whoever reaches Dask's port can run code, so it is on this network alone.
  networks: [cluster]
  tmpfs: [/tmp]
  environment:
    MACAU_HOME: /tmp/home
  healthcheck:
    disable: true

services:
  explorer:
    <<: *container
    build:
      context: .
      # The image holds the public files, so they are fetched while it is built.
      args:
        MACAU_MIRROR:
    ports: ["${MACAU_PUBLISH:-127.0.0.1:8050}:8050"]
    networks: [default, cluster]
    volumes: ["data:/data"]
    tmpfs: ["/tmp:size=16m"]
    stop_grace_period: 20s
    environment:
      MACAU_ALLOWED_HOSTS:
      MACAU_DASK_ADDRESS:
      MACAU_EUTILS_URL:
      MACAU_PASSWORD:
      MACAU_RESULTS_GB:
      MACAU_URL_PREFIX:
      MACAU_WORKERS:
      NCBI_API_KEY:

  scheduler:
    <<: *dask
    command: [dask, scheduler, --port, "8786", --no-dashboard]

  worker:
    <<: *dask
    # Left to itself, Dask allows a worker with one thread only one core's share of the memory.
    command: dask worker tcp://scheduler:8786 --nthreads 1 --memory-limit ${MACAU_DASK_MEMORY:-4GB} --no-dashboard
    depends_on: [scheduler]
    deploy:
      replicas: ${MACAU_DASK_WORKERS:-2}

networks:
  cluster:
    internal: true

volumes:
  data:
