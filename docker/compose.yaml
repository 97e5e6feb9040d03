# Reproduce the paper with the real Moses and fairseq, in the workspace that WORKSPACE names:
#   WORKSPACE=$PWD/wmt19 OWNER=$(id -u):$(id -g) docker compose -f docker/compose.yaml run --rm cpu
# With NVIDIA GPUs, run `gpu` instead of `cpu`. The corpora must lie inside the workspace.
x-reproduce: &reproduce
  platform: linux/amd64
  user: ${OWNER:?set OWNER to your uid:gid}
  network_mode: none
  init: true
  volumes:
    - type: bind
      source: ${WORKSPACE:?set WORKSPACE to the absolute path of a workspace}
      target: /workspace
  command: [reproduce, --engine, moses, --trainer, fairseq]

services:
  cpu:
    <<: *reproduce
    image: hybrid-mt
    build: { context: .., dockerfile: docker/Dockerfile }

  gpu:
    <<: *reproduce
    profiles: [gpu]
    image: hybrid-mt:cuda
    build: { context: .., dockerfile: docker/Dockerfile, args: { TORCH_BUILD: cuda } }
    shm_size: 8g
    deploy:
      resources:
        reservations:
          devices: [{ driver: nvidia, count: all, capabilities: [gpu] }]
