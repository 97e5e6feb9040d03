# Moses, KenLM, fairseq and hybrid-mt. Build it with `hybrid-mt image build`, or from the root of a
# checkout with `docker build --platform linux/amd64 -f docker/Dockerfile -t hybrid-mt .`

# Any Debian or Ubuntu will do.
ARG BASE_IMAGE=debian:bookworm-slim

FROM ${BASE_IMAGE} AS base
RUN apt-get update \
 && DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends \
    bzip2 ca-certificates curl perl \
 && rm -rf /var/lib/apt/lists/*

FROM base AS downloads
# Moses' prebuilt release, which holds ubuntu-17.04/moses/{bin,scripts}. For a file that lies beside
# this one, give file:///context/NAME.
ARG MOSES_ARCHIVE=http://www.statmt.org/moses/RELEASE-4.0/binaries/ubuntu-17.04.tgz
ARG MOSES_SHA256=
ARG MICROMAMBA_ARCHIVE=https://micro.mamba.pm/api/micromamba/linux-64/latest
COPY docker/ /context/
WORKDIR /downloads
RUN curl -fsSL -o moses.archive "$MOSES_ARCHIVE" \
 && { [ -z "$MOSES_SHA256" ] || echo "$MOSES_SHA256  moses.archive" | sha256sum -c; } \
 && tar -xf moses.archive --no-same-owner ubuntu-17.04/moses \
 && chmod -R a+rX ubuntu-17.04
RUN curl -fsSL -o micromamba.archive "$MICROMAMBA_ARCHIVE" \
 && tar -xf micromamba.archive --no-same-owner bin/micromamba

FROM base
# fairseq cannot be imported on Python 3.11. TORCH_BUILD is cpu or cuda.
ARG TORCH_BUILD=cpu
COPY --from=downloads /downloads/bin/micromamba /usr/local/bin/
RUN CONDA_OVERRIDE_CUDA=12.9 micromamba create -y -r /opt/mamba -p /opt/python -c conda-forge \
    python=3.10 pip fairseq "pytorch=*=${TORCH_BUILD}*" \
 && rm -rf /opt/mamba
ENV PATH=/opt/python/bin:$PATH \
    MOSES_HOME=/opt/moses \
    FAIRSEQ_PYTHON=/opt/python/bin/python \
    HOME=/tmp \
    USER=hybrid-mt \
    NUMBA_CACHE_DIR=/tmp/numba
COPY --from=downloads /downloads/ubuntu-17.04/moses /opt/moses
COPY . /source
RUN pip install --no-cache-dir /source && rm -rf /source
WORKDIR /workspace
ENTRYPOINT ["hybrid-mt"]
CMD ["--help"]
