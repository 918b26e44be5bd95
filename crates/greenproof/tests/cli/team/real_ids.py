"""Makes most of schemathesis's requests name things that exist, so that they get past the lookup."""

import itertools

import schemathesis

BY_FIELD = {"story": "US-1", "ref": "US-1", "case": "TC-1", "feature": "F-1", "release": "R-1"}
BY_FAMILY = {
    "userstory": "US-1",
    "case": "TC-1",
    "feature": "F-1",
    "defect": "D-1",
    "release": "R-1",
}
count = itertools.count()


@schemathesis.hook
def before_call(context, case, kwargs):
    # The server must not call an address that was made up.
    if isinstance(case.body, dict) and str(case.body.get("url")).strip().lower().startswith("h"):
        case.body["url"] = "no address"
    if not isinstance(case.body, dict) or next(count) % 4 == 0:
        return
    family = case.path.rsplit("/", 1)[-1].split(".")[0]
    real = {**BY_FIELD, "id": BY_FAMILY.get(family, 1), "cursor": None}
    case.body.update({name: real[name] for name in case.body if name in real})
    case.headers.pop("X-Greenproof-Remote", None)
