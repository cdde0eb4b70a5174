# Publishes Redis and PostgreSQL, so that workers on other machines can join. See docs/cluster.md.

services:
  secrets:
    environment:
      CLUSTER_ADDRESS: ${CLUSTER_ADDRESS:?set it in .env to this machine's address on a private network}

  redis:
    ports:
      - ${CLUSTER_ADDRESS:-}:6379:6379

  postgres:
    ports:
      - ${CLUSTER_ADDRESS:-}:5432:5432
