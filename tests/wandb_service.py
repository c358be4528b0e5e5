"""Just enough of the W&B service, on loopback, for the real client to log, resume and move artifacts."""

import base64
import gzip
import hashlib
import json
import re
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

ENTITY = "lab"


@dataclass
class Run:
    details: dict = field(default_factory=dict)
    history: list = field(default_factory=list)
    """Every line that was sent, so that a repeat shows."""
    summary: dict = field(default_factory=dict)
    exit_code: int | None = None


class Service(ThreadingHTTPServer):
    """The methods in CamelCase answer the GraphQL operations of the same name."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.runs, self.files, self.artifacts = {}, {}, []
        self.faults = {}
        """For requests whose path or body holds a word: an HTTP status, or None never to answer."""
        self.closing = threading.Event()
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()

    def __exit__(self, *_):
        self.closing.set()
        self.shutdown()
        self.server_close()

    def handle_error(self, request, client_address):
        """Clients are killed in mid-request."""

    def publish(self, name, files):
        """Add a version of an artifact, as another run would."""
        artifact = self._new_artifact(name, digest="")
        contents = {}
        for path, content in files.items():
            digest = hashlib.md5(content)
            self.files[digest.hexdigest()] = content
            contents[path] = {"digest": base64.b64encode(digest.digest()).decode(), "size": len(content)}
        manifest = {"version": 1, "storagePolicy": "wandb-storage-policy-v1", "storagePolicyConfig": {}}
        self.files[f"manifest-{artifact['id']}"] = json.dumps(manifest | {"contents": contents}).encode()

    def versions(self, name):
        return [artifact for artifact in self.artifacts if artifact["artifactSequence"]["name"] == name]

    def stream(self, id, body):
        run, files = self.runs[id], body.get("files", {})
        run.history += map(json.loads, files.get("wandb-history.jsonl", {}).get("content", []))
        for line in files.get("wandb-summary.json", {}).get("content", []):
            run.summary = json.loads(line)
        if body.get("complete"):
            run.exit_code = body.get("exitcode", 0)
        return {}

    def Viewer(self, **_):
        return {"viewer": {"id": "1", "entity": ENTITY, "username": "me", "flags": "{}", "teams": {"edges": []}}}

    GetDefaultEntity = Viewer

    def ServerFeaturesQuery(self, **_):
        return {"serverInfo": {"features": []}}

    def RunResumeStatus(self, name, **_):
        if not (run := self.runs.get(name)):
            return {"model": {"bucket": None}}
        bucket = {
            "name": name,
            "config": run.details.get("config", "{}"),
            "summaryMetrics": json.dumps(run.summary),
            "historyLineCount": len(run.history),
            "historyTail": json.dumps([json.dumps(row) for row in run.history[-1:]]),
            "wandbConfig": '{"t": 1}',
        }
        return {"model": {"bucket": bucket | {"logLineCount": 0, "eventsLineCount": 0, "eventsTail": "[]"}}}

    def UpsertBucket(self, name, **details):
        run = self.runs.setdefault(name, Run())
        run.details |= {key: value for key, value in details.items() if value}
        project = {"name": run.details["project"], "entity": {"name": ENTITY}}
        return {"upsertBucket": {"bucket": {"id": name, "name": name, "project": project}}}

    def CreateRunFiles(self, files, **_):
        places = [{"name": name, "uploadUrl": f"{self.url}/upload/{name}"} for name in files]
        return {"createRunFiles": {"runID": "1", "uploadHeaders": [], "files": places}}

    def CreateArtifact(self, input):
        name, digest = input["artifactCollectionName"], input["digest"]
        same = [artifact for artifact in self.versions(name) if artifact["digest"] == digest]
        artifact = same[0] if same else self._new_artifact(name, digest) | {"state": "PENDING"}
        return {"createArtifact": {"artifact": artifact}}

    def CreateArtifactManifest(self, artifactID, **_):
        file = {"uploadUrl": f"{self.url}/upload/manifest-{artifactID}", "uploadHeaders": []}
        return {"createArtifactManifest": {"artifactManifest": {"id": artifactID, "file": file}}}

    def CreateArtifactFiles(self, input):
        nodes = [
            {
                "uploadUrl": f"{self.url}/upload/{base64.b64decode(file['md5']).hex()}",
                "artifact": {"id": file["artifactID"]},
            }
            for file in input["artifactFiles"]
        ]
        return {"createArtifactFiles": {"files": {"edges": [{"node": node} for node in nodes]}}}

    def ArtifactType(self, **_):
        return {"project": None}

    def ArtifactByID(self, id, **_):
        return {"artifact": self.artifacts[int(id)]}

    def FetchArtifactManifest(self, id):
        return {"artifact": {"currentManifest": {"file": {"directUrl": f"{self.url}/files/manifest-{id}"}}}}

    def ArtifactMembershipByName(self, name, **_):
        name, version = name.split(":")
        versions = self.versions(name)
        found = versions[-1:] if version == "latest" else [a for a in versions if f"v{a['versionIndex']}" == version]
        membership = None
        for artifact in found:
            membership = {key: artifact[key] for key in ("id", "versionIndex", "createdAt", "aliases")}
            membership |= {"artifact": artifact, "artifactCollection": artifact["artifactSequence"]}
        return {"project": {"artifactCollectionMembership": membership}}

    def _new_artifact(self, name, digest):
        project = {"id": "1", "internalId": "1", "name": "affectnet", "entity": {"name": ENTITY}}
        artifact = {
            "id": str(len(self.artifacts)),
            "digest": digest,
            "versionIndex": len(self.versions(name)),
            "artifactSequence": {"__typename": "ArtifactSequence", "name": name, "project": project},
            "artifactType": {"name": "model"},
            "state": "COMMITTED",
            "createdAt": "2026-01-01T00:00:00",
            "tags": [],
            "aliases": [],
            "size": 0,
            "fileCount": 1,
            "ttlDurationSeconds": -2,
            "ttlIsInherited": False,
            **dict.fromkeys(["description", "metadata", "historyStep", "commitHash", "updatedAt"]),
        }
        self.artifacts.append(artifact)
        return artifact


class _Handler(BaseHTTPRequestHandler):
    def _answer(self):
        service, body = self.server, self.rfile.read(int(self.headers.get("Content-Length", 0)))
        if self.headers.get("Content-Encoding") == "gzip":
            body = gzip.decompress(body)
        for word, status in list(service.faults.items()):
            if word in self.path or word.encode() in body:
                return self._send(b"{}", status) if status else service.closing.wait()
        parts = self.path.split("/")
        if self.command == "PUT":
            service.files[parts[-1]], answer = body, {}
        elif self.command == "GET":
            return self._send(next(service.files[part] for part in reversed(parts) if part in service.files))
        elif parts[-1] == "file_stream":
            answer = service.stream(parts[-2], json.loads(body))
        else:
            request = json.loads(body)
            operation = getattr(service, re.search(r"(?:query|mutation)\s+(\w+)", request["query"])[1], None)
            answer = {"data": operation(**request.get("variables") or {}) if operation else {}}
        return self._send(json.dumps(answer).encode())

    do_GET = do_POST = do_PUT = _answer

    def _send(self, content, status=200):
        self.send_response(status)
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, *_):
        pass
