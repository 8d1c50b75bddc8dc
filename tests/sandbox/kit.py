"""Small pieces of Block Kit."""


def plain(text):
    return {"type": "plain_text", "text": text}


def section(text, **text_fields):
    return {"type": "section", "text": {"type": "mrkdwn", "text": text, **text_fields}}


def button(label, action_id="press", **fields):
    return {"type": "button", "text": plain(label), "action_id": action_id, **fields}


def actions(*elements):
    return {"type": "actions", "elements": list(elements)}


def chart(labels=("Mon", "Tue"), *, names=("Sales",), value=1, kind="line", title="Sales", categories=None):
    data = [{"label": label, "value": value} for label in labels]
    series = [{"name": name, "data": data} for name in names]
    axes = {"categories": list(categories or labels)}
    body = {"type": kind, "series": series, "axis_config": axes}
    return {"type": "data_visualization", "title": title, "chart": body}


def option(label):
    return {"text": plain(label), "value": label.lower()}


def field(label, kind="plain_text_input", optional=False, **element):
    return {
        "type": "input",
        "block_id": label.lower(),
        "label": plain(label),
        "optional": optional,
        "element": {"type": kind, "action_id": "value", **element},
    }


def form(*blocks, title="Form"):
    return {
        "type": "modal",
        "callback_id": "form",
        "title": plain(title),
        "submit": plain("Save"),
        "blocks": list(blocks),
    }
