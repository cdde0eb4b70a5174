ARG BASE=python:3.15-slim

FROM ${BASE} AS build
ENV PATH=/opt/stylegrid/bin:$PATH \
    STYLEGRID_CACHE=/tmp/stylegrid \
    NUMBA_CACHE_DIR=/opt/kernels
COPY . /source
RUN python -m venv /opt/stylegrid \
    && pip install --no-cache-dir --constraint /source/constraints.txt '/source[music21]' \
    && find /opt/stylegrid -type d -name tests -prune -exec rm -r {} +
# The demo corpus, and a small sweep of it that compiles the kernels.
RUN python -c "import shutil; from stylegrid.corpus import demo; \
shutil.copytree(demo.demo_corpus(), '/opt/demo'); print(demo.CREDIT, file=open('/opt/demo.txt', 'w'))" \
    && stylegrid sweep /opt/demo --omega 1 --delta 1/8,1 --classifiers bayes,nn,nn-raw --db /tmp/a.db \
    && chmod -R a+rX /opt/demo \
    && chmod -R a+rwX /opt/kernels

FROM ${BASE}
RUN useradd --uid 10001 --create-home stylegrid
COPY --from=build /opt /opt
# The caches work for any user, since compose runs the scheduler as the project folder's owner.
ENV PATH=/opt/stylegrid/bin:$PATH \
    STYLEGRID_CACHE=/tmp/stylegrid \
    MPLCONFIGDIR=/tmp/matplotlib \
    NUMBA_CACHE_DIR=/opt/kernels \
    OMP_NUM_THREADS=1
USER 10001
WORKDIR /home/stylegrid
ENTRYPOINT ["stylegrid"]
CMD ["--help"]
