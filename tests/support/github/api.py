"""The API and upload hosts: one method for each operation, once a request has been let in."""

import copy
import re
from urllib.parse import urlencode

from support.github import documents
from support.github.deployments import Deployments
from support.github.downloads import signed_redirect
from support.github.messages import Refusal, Reply, invalid, not_found
from support.github.state import stored_name

ROUTES = [
    ("api", "GET", r"", "get_repository"),
    ("api", "GET", r"/git/matching-refs/tags/", "list_tags"),
    ("api", "POST", r"/git/trees", "create_tree"),
    ("api", "POST", r"/git/commits", "create_commit"),
    ("api", "POST", r"/git/refs", "create_branch"),
    ("api", "PATCH", r"/git/refs/heads/(.+)", "move_branch"),
    ("api", "POST", r"/pages/deployments", "create_deployment"),
    ("api", "GET", r"/pages/deployments/(\w+)", "get_deployment"),
    ("api", "POST", r"/pages/deployments/(\w+)/cancel", "cancel_deployment"),
    ("api", "GET", r"/releases", "list_releases"),
    ("api", "POST", r"/releases", "create_release"),
    ("api", "GET", r"/releases/tags/(.+)", "get_release_by_tag"),
    ("api", "GET", r"/releases/(\d+)", "get_release"),
    ("api", "PATCH", r"/releases/(\d+)", "edit_release"),
    ("api", "DELETE", r"/releases/(\d+)", "delete_release"),
    ("api", "GET", r"/releases/(\d+)/assets", "list_assets"),
    ("uploads", "POST", r"/releases/(\d+)/assets", "upload_asset"),
    ("api", "GET", r"/releases/assets/(\d+)", "get_asset"),
    ("api", "PATCH", r"/releases/assets/(\d+)", "edit_asset"),
    ("api", "DELETE", r"/releases/assets/(\d+)", "delete_asset"),
    ("api", "GET", r"/issues/(\d+)/comments", "list_comments"),
    ("api", "POST", r"/issues/(\d+)/comments", "create_comment"),
    ("api", "PATCH", r"/issues/comments/(\d+)", "edit_comment"),
]
RELEASE_FIELDS = ["tag_name", "target_commitish", "name", "body", "draft", "prerelease"]
MAX_COMMENT = 65_536


class Operation(Deployments):
    def __init__(self, github, request):
        self.github = github
        self.request = request
        self.may_push = request.token == github.token

    def answer(self):
        github, request = self.github, self.request
        if github.list_lag:
            github.earlier_lists = [*github.earlier_lists[-github.list_lag :], copy.deepcopy(github.releases)]
        match = re.fullmatch(r"/repos/([^/]+/[^/]+)(.*)", request.path)
        if match and match[1] == github.former_name:
            location = github.urls[request.host] + request.target.replace(match[1], github.repository, 1)
            raise Refusal(307 if request.writes else 301, "Moved Permanently", {"Location": location})
        if not match or match[1].lower() != github.repository.lower():
            raise not_found()
        if not request.token and (github.private or request.writes):
            raise not_found()
        if request.writes and not self.may_push:
            raise Refusal(403, "Resource not accessible by integration")
        for host, method, pattern, name in ROUTES:
            if (host, method) == (request.host, request.method) and (ids := re.fullmatch(pattern, match[2])):
                return getattr(self, name)(*ids.groups())
        raise not_found()

    def page(self, items, document):
        request = self.request
        size = min(int(request.query.get("per_page", 30)), self.github.max_page_size)
        number, last = int(request.query.get("page", 1)), -(-len(items) // size)
        pages = {"prev": number - 1} if number > 1 else {}
        pages |= {"next": number + 1, "last": last} if number < last else {}
        url = self.github.urls["api"] + request.path
        links = [f'<{url}?{urlencode(request.query | {"page": n})}>; rel="{rel}"' for rel, n in pages.items()]
        shown = items[(number - 1) * size : number * size]
        return Reply(200, [document(item) for item in shown], {"Link": ", ".join(links)} if links else {})

    def get_repository(self):
        return Reply(200, {"full_name": self.github.repository, "private": self.github.private})

    def list_tags(self):
        return Reply(200, [{"ref": f"refs/tags/{tag}"} for tag in sorted(self.github.tags)])

    def visible_releases(self, releases=None):
        """The newest first, so a release made between two pages moves the rest along."""
        releases = self.github.releases if releases is None else releases
        return [release for release in reversed(releases) if self.may_push or not release.draft]

    def find_release(self, number):
        for release in self.visible_releases():
            if release.id == int(number):
                return release
        raise not_found()

    def list_releases(self):
        github, query = self.github, self.request.query
        releases = self.visible_releases(github.earlier_lists[0] if github.list_lag else None)
        if int(query.get("page", 1)) * int(query.get("per_page", 30)) > github.max_listed_releases:
            raise Refusal(422, f"Only the first {github.max_listed_releases} results are available.")
        if not github.links_beyond_the_cap:
            releases = releases[: github.max_listed_releases]
        return self.page(releases, lambda release: documents.release(github, release))

    def get_release(self, number):
        return Reply(200, documents.release(self.github, self.find_release(number)))

    def get_release_by_tag(self, tag):
        if release := self.github.release(tag):
            return self.get_release(release.id)
        raise not_found()

    def check_release(self, fields, existing=None):
        github, tag = self.github, fields.get("tag_name")
        if not tag or fields.get("make_latest", "true") not in ("true", "false", "legacy"):
            raise Refusal(422, "Invalid request.")
        if re.search(r"\.\.|[ ~^:?*\[\\]|\.lock$|\.$", tag):
            raise invalid("Release", "tag_name", message="tag_name is not a valid tag")
        if len(fields.get("body") or "") > github.max_body:
            raise invalid(
                "Release", "body", message=f"body is too long (maximum is {github.max_body} characters)"
            )
        if not fields.get("draft") and github.release(tag) not in (None, existing):
            raise invalid("Release", "tag_name", "already_exists")
        if tag in github.spent_tags and not github.release(tag):
            raise invalid("Release", "tag_name", message="tag_name was used by an immutable release")
        if tag not in github.tags and fields.get("target_commitish") in github.outdated_commits:
            raise Refusal(403, "Resource not accessible by integration")

    def publish(self, release, make_latest):
        self.github.tags.add(release.tag_name)
        if self.github.immutable_releases:
            release.immutable = True
            self.github.spent_tags.add(release.tag_name)
        if make_latest != "false" and not release.prerelease:
            self.github.latest = release

    def create_release(self):
        fields = self.request.json()
        self.check_release(fields)
        given = {name: fields[name] for name in RELEASE_FIELDS[1:] if name in fields}
        release = self.github.add_release(fields["tag_name"], **given)
        if not release.draft:
            self.publish(release, fields.get("make_latest"))
        return Reply(201, documents.release(self.github, release))

    def edit_release(self, number):
        release, fields = self.find_release(number), self.request.json()
        self.check_release(vars(release) | fields, release)
        was_draft = release.draft
        vars(release).update({name: fields[name] for name in RELEASE_FIELDS if name in fields})
        if not release.draft and (was_draft or fields.get("make_latest") == "true"):
            self.publish(release, fields.get("make_latest"))
        return self.get_release(number)

    def delete_release(self, number):
        self.github.releases.remove(self.find_release(number))
        return Reply(204)

    def find_asset(self, number):
        for release in self.visible_releases():
            for asset in release.assets:
                if asset.id == int(number):
                    if release.immutable and self.request.writes:
                        raise Refusal(422, "Cannot change the assets of an immutable release.")
                    return release, asset
        raise not_found()

    def list_assets(self, number):
        release = self.find_release(number)
        return self.page(release.assets, lambda asset: documents.asset(self.github, release, asset))

    def free_name(self, release, name):
        name = stored_name(name if self.github.keeps_plus else name.replace("+", "."))
        if any(asset.name.lower() == name.lower() for asset in release.assets):
            raise invalid("ReleaseAsset", "name", "already_exists")
        return name

    def upload_asset(self, number):
        github, request, release = self.github, self.request, self.find_release(number)
        if "Content-Type" not in request.headers or not request.body or "name" not in request.query:
            raise Refusal(400, "Bad Content-Length, Content-Type or name")
        if release.immutable:
            raise Refusal(422, "Cannot upload assets to an immutable release.")
        if len(request.body) > github.max_asset_size:
            raise invalid(
                "ReleaseAsset", "size", message=f"size must be less than {github.max_asset_size + 1}"
            )
        name = self.free_name(release, request.query["name"])
        if len(release.assets) >= github.max_assets:
            message = f"file_count limited to {github.max_assets} assets per release"
            raise invalid("ReleaseAsset", "file_count", message=message)
        fields = {"label": request.query.get("label", ""), "content_type": request.headers["Content-Type"]}
        asset = github.add_asset(release, name, request.body, **fields)
        return Reply(201, documents.asset(github, release, asset))

    def get_asset(self, number):
        release, asset = self.find_asset(number)
        if self.request.headers["Accept"] != "application/octet-stream":
            return Reply(200, documents.asset(self.github, release, asset))
        if asset.state != "uploaded":
            raise not_found()
        return (
            signed_redirect(self.github, asset)
            if self.github.redirects_downloads
            else Reply(200, asset.content)
        )

    def edit_asset(self, number):
        (release, asset), fields = self.find_asset(number), self.request.json()
        if fields.get("name", asset.name) != asset.name:
            asset.name = self.free_name(release, fields["name"])
        asset.label = fields.get("label", asset.label)
        return Reply(200, documents.asset(self.github, release, asset))

    def delete_asset(self, number):
        release, asset = self.find_asset(number)
        release.assets.remove(asset)
        return Reply(204)

    def list_comments(self, issue):
        comments = [comment for comment in self.github.comments if comment.issue == int(issue)]
        return self.page(comments, lambda comment: documents.comment(self.github, comment))

    def comment_body(self):
        body = self.request.json().get("body")
        if not body or len(body) > MAX_COMMENT:
            raise invalid("IssueComment", "body", message=f"body must have 1 to {MAX_COMMENT} characters")
        return body

    def create_comment(self, issue):
        comment = self.github.add_comment(int(issue), self.comment_body())
        return Reply(201, documents.comment(self.github, comment))

    def edit_comment(self, number):
        for comment in self.github.comments:
            if comment.id == int(number):
                comment.body = self.comment_body()
                return Reply(200, documents.comment(self.github, comment))
        raise not_found()
