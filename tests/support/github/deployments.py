"""Pages, and the commits and identity token that a deployment needs.

Two rules come from users' reports to actions/deploy-pages, and not from GitHub's documentation: a version
must be a commit of the repository, and a second deployment of one is reported as a success and never served.
"""

import hashlib

from support.github.messages import Refusal, Reply, not_found

REQUEST_TOKEN = "tokenToAskForAnIdentity"
IDENTITY = "identityOfTheJob"


def answer_identity(request):
    return Reply(200, {"value": IDENTITY}) if request.token == REQUEST_TOKEN else Reply(401, b"Unauthorized")


class Deployments:
    def new_object(self, *required):
        if any(name not in self.request.json() for name in required):
            raise Refusal(422, "Invalid request.")
        return hashlib.sha1(self.request.body + str(next(self.github.ids)).encode()).hexdigest()

    def create_tree(self):
        return Reply(201, {"sha": self.new_object("tree")})

    def create_commit(self):
        commit = self.new_object("message", "tree")
        self.github.commits.add(commit)
        return Reply(201, {"sha": commit})

    def set_branch(self, name, status):
        commit = self.request.json()["sha"]
        if self.github.protects_branches or commit not in self.github.commits:
            raise Refusal(422, "Reference update failed")
        self.github.branches[name] = commit
        return Reply(status, {"ref": f"refs/heads/{name}", "object": {"sha": commit}})

    def create_branch(self):
        name = self.request.json()["ref"].removeprefix("refs/heads/")
        if name in self.github.branches:
            raise Refusal(422, "Reference already exists")
        return self.set_branch(name, 201)

    def move_branch(self, name):
        if name not in self.github.branches:
            raise Refusal(422, "Reference does not exist")
        if self.request.json().get("force") is not True:
            raise Refusal(422, "Update is not a fast forward")
        return self.set_branch(name, 200)

    def create_deployment(self):
        github, fields = self.github, self.request.json()
        version = fields["pages_build_version"]
        is_foreign = version in github.branches.values() and not github.deploys_any_commit
        if not github.has_pages or version not in github.commits or is_foreign:
            raise not_found()
        if github.busy_requests > 0:
            github.busy_requests -= 1
            raise Refusal(400, f"Deployment request failed for {version} due to in progress deployment.")
        if fields.get("oidc_token") != IDENTITY or not isinstance(fields["artifact_id"], int):
            raise Refusal(400, "Invalid deployment request")
        if version not in github.deployments:
            github.deployments[version] = list(github.deployment_statuses)
            if github.deployment_statuses[-1] == "succeed":
                github.site = github.artifacts[fields["artifact_id"]]
        address = f"{github.urls['api']}{self.request.path}/{version}"
        return Reply(200, {"id": version, "status_url": address, "page_url": f"{github.urls['web']}/pages/"})

    def get_deployment(self, version):
        statuses = self.github.deployments[version]
        status = statuses.pop(0) if len(statuses) > 1 else statuses[0]
        return Reply(200, {"status": status}) if status else not_found().reply

    def cancel_deployment(self, version):
        self.github.deployments[version] = ["deployment_cancelled"]
        return Reply(204)
