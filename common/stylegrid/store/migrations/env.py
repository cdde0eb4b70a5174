"""Alembic's entry point. `database.open_store` supplies the connection and the transaction."""

from alembic import context

from stylegrid.store.database import VERSION_TABLE

context.configure(context.config.attributes["connection"], version_table=VERSION_TABLE)
context.run_migrations()
