"""Sweeps and their results in SQLite or PostgreSQL. Every query is in this package.

The contract:

- A *study* is identified by its digest and never changes. It owns results. Every read and write
  names that digest, since a database that is made anew gives out the same ids again.
- A *sweep* is a name, a grid and a state over a study. Its results are those of the study that lie
  in its grid, whichever sweep computed them.
- An experiment has at most one row. Once it is done, nothing changes it, so any write can be
  repeated, late or by several processes at once. A failed one is replaced by the next try.
- A *run* says who is running a sweep, and a *task* is work that it has put on the queue. Both are
  scaffolding: without them, the results still say what is left to do.
- Each function is one transaction, which is on disk when it returns.
"""
