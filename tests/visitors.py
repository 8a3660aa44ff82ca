"""Using a running server without a browser, through the same callbacks that its pages call."""

import json
import re

import requests

from tests.servers import wait_until

_FAULTS = ("Something went wrong", "This view cannot be shown", "This link does not open", "This job failed")


class Visitor:
    def __init__(self, url, password=None):
        self.url, self.session = url, requests.Session()
        if password:
            self.session.post(f"{url}login", data={"password": password}).raise_for_status()
        self.index = self.session.get(url).text
        config = json.loads(re.search(r'id="_dash-config"[^>]*>(.*?)</script>', self.index)[1])
        self._page_load = {"endId": config["end_id"]}
        self._callbacks = self.session.get(f"{url}_dash-dependencies").json()

    def draw(self, address):
        """The page's content as JSON text, which may be a job's progress or a message."""
        answer = self._call("drawing.data", [None, address, 1366])
        return json.dumps(answer["response"]["drawing"]["data"]["parts"][-1], ensure_ascii=False)

    def view(self, address):
        """The page's content once the jobs that it starts by itself have ended."""

        def settled():
            content = self.draw(address)
            assert not faults(content), content
            for tasks in re.findall(r'"data-tasks": ("(?:[^"\\]|\\.)*")', content)[:1] * (
                "data-automatic" in content
            ):
                assert self._submit(json.loads(json.loads(tasks))) == ""
            return '"Computing"' not in content and content

        return wait_until(settled, 300)

    def start(self, *tasks):
        """Press a job's button. Returns the refusal, or ""."""
        return self._submit([task.dump() for task in tasks])

    def _submit(self, dumped):
        wanted = [[{"tasks": dumped, "link": ""}]]
        started = self._call("jobs-queued.data", wanted)
        handles = {name: started[name] for name in ("cacheKey", "job")}
        answer = wait_until(lambda: self._call("jobs-queued.data", wanted, **handles).get("response"))
        return answer["jobs-queued"]["data"].get("error", "")

    def _call(self, output, values, **handles):
        [callback] = (each for each in self._callbacks if output in each["output"].strip(".").split("..."))
        names = callback["output"].strip(".").split("...")
        outputs = [dict(zip(("id", "property"), name.split("."), strict=True)) for name in names]
        given = iter(values)
        inputs, state = (
            [spec | {"value": next(given)} for spec in callback[kind]] for kind in ("inputs", "state")
        )
        body = {
            "output": callback["output"],
            "outputs": outputs if len(outputs) > 1 else outputs[0],
            "inputs": inputs,
            "state": state,
            "changedPropIds": ["{id}.{property}".format(**inputs[0])],
        }
        answer = self.session.post(
            f"{self.url}_dash-update-component", json=body, params=self._page_load | handles, timeout=120
        )
        assert answer.status_code == 200, f"{answer.status_code} {answer.text}"
        return answer.json()


def faults(content):
    return [fault for fault in _FAULTS if fault in content]
