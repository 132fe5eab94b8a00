# Two images. `cuda`, the default, is the one for TIRA. `cpu` is small and has no torch.
ARG BASE=python:3.11-slim-bookworm

FROM ${BASE} AS libraries
ENV PATH=/opt/venv/bin:$PATH PIP_NO_CACHE_DIR=1 HF_HUB_OFFLINE=1
WORKDIR /app
COPY pyproject.toml requirements.txt ./
# Libraries come before the code, so that a new model or a code change reuses these layers.
RUN python3 -m venv /opt/venv \
 && python3 -c "import tomllib; project = tomllib.load(open('pyproject.toml', 'rb'))['project']; \
print(*project['dependencies'], sep='\n', file=open('/opt/cpu.in', 'w')); \
print(*project['optional-dependencies']['train'], sep='\n', file=open('/opt/cuda.in', 'w'))" \
 && pip install -c requirements.txt -r /opt/cpu.in
ENTRYPOINT ["python3", "/app/predict.py"]

FROM libraries AS cpu
COPY . .
RUN python3 -m compileall -q stylebreak

FROM libraries AS cuda
# The CUDA 12.6 build is the last that runs on TIRA's GTX 1080. Empty means pip's own index.
ARG TORCH_INDEX=https://download.pytorch.org/whl/cu126
ENV NVIDIA_VISIBLE_DEVICES=all NVIDIA_DRIVER_CAPABILITIES=compute,utility
RUN pip install ${TORCH_INDEX:+--index-url "$TORCH_INDEX"} "$(grep -o '^torch==[^ ]*' requirements.txt)" \
 && pip install -c requirements.txt -r /opt/cuda.in
COPY . .
RUN python3 -m compileall -q stylebreak
