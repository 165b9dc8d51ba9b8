# docker build -t jaxmh .                         for a CPU
# docker build -t jaxmh:cuda --target cuda .      for NVIDIA GPUs; run it with --gpus all
#
# pip installs the wheel built here, so there is no version to pin.
# hadolint global ignore=DL3013

FROM python:3.12-slim AS slim
ENV PIP_DISABLE_PIP_VERSION_CHECK=1 PIP_ROOT_USER_ACTION=ignore

FROM slim AS wheel
COPY . /source
RUN pip wheel --no-cache-dir --no-deps --wheel-dir /wheel /source

FROM slim AS base
COPY --from=wheel /wheel /wheel
# Anyone may write to the two folders, so that `docker run --user` can match a mounted folder.
RUN set -- /wheel/*.whl \
    && pip install --no-cache-dir "$1[dask]" \
    && useradd --uid 1000 --create-home jaxmh \
    && mkdir --mode 1777 /cache /study
ENV XDG_CACHE_HOME=/cache MPLCONFIGDIR=/cache/matplotlib
WORKDIR /study
CMD ["jaxmh", "--help"]

# JAX's wheels bring the CUDA libraries, and the host's container toolkit brings the driver.
FROM base AS cuda
RUN set -- /wheel/*.whl && pip install --no-cache-dir "$1[cuda]"
ENV NVIDIA_DRIVER_CAPABILITIES=compute,utility
USER 1000

FROM base AS cpu
USER 1000
