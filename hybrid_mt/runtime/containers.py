"""Running tools in Docker: as the calling user, with no network and only the workspace mounted."""

import os
import uuid
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any

from docker.client import DockerClient
from docker.errors import APIError, DockerException, ImageNotFound, NotFound
from docker.types import DeviceRequest, Mount

from hybrid_mt.runtime.errors import HybridMTError
from hybrid_mt.runtime.runners import Poll, Runner

_MOUNT_POINT = "/workspace"
_PRINT_MISSING = 'for program; do command -v "$program" >/dev/null || echo "$program"; done'


def connect() -> Any:
    """A client for the daemon that DOCKER_HOST names, or else the default one."""
    try:
        client = DockerClient.from_env(timeout=600)
        client.ping()
    except (DockerException, OSError):
        where = os.environ.get("DOCKER_HOST") or "its default address"
        raise HybridMTError(f"No Docker daemon answers at {where}.") from None
    return client


class ContainerRunner(Runner):
    def __init__(self, workspace: Path, image: str, gpus: bool = False) -> None:
        super().__init__(workspace, _MOUNT_POINT)
        self._client, self._image, self._gpus = connect(), image, gpus
        try:
            self._client.images.get(image)
        except (ImageNotFound, APIError):
            raise HybridMTError(
                f"Docker has no image {image}; build it with `hybrid-mt image build`."
            ) from None

    def missing(self, programs: Sequence[str]) -> list[str]:
        with self._container(["sh", "-c", _PRINT_MISSING, "sh", *programs], "/", {}) as container:
            container.wait()
            return str(container.logs(stderr=False).decode()).splitlines()

    @contextmanager
    def _started(
        self, command: list[str], folder: str, environment: dict[str, str], log: IO[bytes]
    ) -> Iterator[Poll]:
        def follow(container: Any) -> int:
            log.writelines(container.logs(stdout=False, stream=True, follow=True))
            return int(container.wait()["StatusCode"])

        with (
            ThreadPoolExecutor(1) as pool,
            self._container(command, folder, environment) as running,
        ):
            exit_code = pool.submit(follow, running)
            yield lambda: exit_code.result() if exit_code.done() else None

    @contextmanager
    def _container(
        self, command: list[str], folder: str, environment: dict[str, str]
    ) -> Iterator[Any]:
        name = f"hybrid-mt-{uuid.uuid4().hex[:12]}"  # known even if Ctrl-C interrupts the creation
        try:
            yield self._client.containers.run(
                self._image,
                entrypoint=command[:1],
                command=command[1:],
                name=name,
                detach=True,
                user=f"{os.getuid()}:{os.getgid()}" if hasattr(os, "getuid") else None,
                network_mode="none",
                mounts=[Mount(_MOUNT_POINT, str(self.workspace), type="bind")],
                working_dir=folder,
                # The user has no entry in the image's /etc/passwd.
                environment={"HOME": "/tmp", "USER": "hybrid-mt", **environment},
                device_requests=[DeviceRequest(count=-1, capabilities=[["gpu"]])] * self._gpus,
            )
        except APIError as error:
            raise HybridMTError(f"Docker could not run {command[0]}: {error.explanation}") from None
        finally:
            with suppress(NotFound):
                self._client.api.remove_container(name, force=True)
