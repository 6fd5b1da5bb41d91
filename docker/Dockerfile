# docker build --file docker/Dockerfile [--build-arg DEVICE=cuda] .
ARG DEVICE=cpu

FROM python:3.12-slim AS base
ENV PIP_NO_CACHE_DIR=1 PYTHONUNBUFFERED=1 MODEL_DIR=/data/models XDG_CACHE_HOME=/data/cache
RUN useradd --uid 1001 --create-home eventscout \
    && install --directory --owner eventscout --mode 700 /data

FROM base AS torch-cpu
RUN pip install torch --index-url https://download.pytorch.org/whl/cpu

# PyPI's build brings its own CUDA libraries, so the host needs only a driver.
FROM base AS torch-cuda
# Or PyTorch would want a C compiler, for Triton.
ENV TORCH_DISABLE_NATIVE_JIT=1
RUN pip install torch

FROM torch-${DEVICE}
COPY . /source
RUN pip install "/source[postgres,roles]" && python -m spacy download en_core_web_sm
USER eventscout
WORKDIR /data
EXPOSE 9090
CMD ["eventscout", "serve", "--host", "0.0.0.0"]
