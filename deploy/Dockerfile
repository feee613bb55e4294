# One image for Dataflow's workers, the Flex Template's launcher and scheduled jobs.
# Build it from the top of the repository: docker build -f deploy/Dockerfile .
ARG BEAM=2.79.0
FROM apache/beam_python3.11_sdk:${BEAM} AS beam
FROM gcr.io/dataflow-templates-base/python311-template-launcher-base AS launcher

FROM python:3.11-slim AS installed
ARG BEAM
ENV GRAMTUNE_MODELS=/opt/models
COPY pyproject.toml setup.py README.md LICENSE /src/
COPY gramtune /src/gramtune
RUN pip install --no-cache-dir "/src[dataflow]" "apache-beam==${BEAM}" && rm -r /src

# This downloads the models and rebuilds them into $GRAMTUNE_MODELS. The downloads stay behind.
FROM installed AS models
RUN gramtune models

FROM installed
COPY --from=models /opt/models /opt/models
COPY --from=beam /opt/apache/beam /opt/apache/beam
COPY --from=launcher /opt/google/dataflow/python_template_launcher /opt/google/dataflow/
ENV HF_HUB_OFFLINE=1 OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 NUMBA_NUM_THREADS=1

COPY deploy/flex_template.py /template/
ENV FLEX_TEMPLATE_PYTHON_PY_FILE=/template/flex_template.py
ENTRYPOINT ["/opt/apache/beam/boot"]
