"""Checks logged calls against the Bot API's published schema.

schema = BotApiSchema(outside_data)
assert schema.request_problems(telegram.calls) == []
"""

import json

from bot.simulator.chats import File

PLAIN = {"Integer": (int,), "Float": (int, float), "String": (str,), "Boolean": (bool,), "InputFile": (File,)}


class BotApiSchema:
    def __init__(self, outside_data):
        schema = json.loads((outside_data / "bot-api" / "api.json").read_text(encoding="utf-8"))
        self.methods, self.types = schema["methods"], schema["types"]

    def request_problems(self, calls):
        return sorted({problem for call in calls for problem in self._request(call)})

    def reply_problems(self, calls):
        return sorted({problem for call in calls if call.reply for problem in self._reply(call)})

    def _request(self, call):
        if call.method not in self.methods:
            return [f"{call.method}: no such method"]
        attached = {str(value).removeprefix("attach://") for value in call.params.values()}
        params = {
            name: value
            for name, value in call.params.items()
            if not (isinstance(value, File) and name in attached)
        }
        return self._fields(params, self.methods[call.method], call.method)

    def _reply(self, call):
        reply, where = call.reply, f"reply to {call.method}"
        if reply["ok"]:
            return self._value(reply["result"], self.methods[call.method]["returns"], where)
        return [
            *self._value(reply.get("error_code"), ["Integer"], where),
            *self._value(reply.get("description"), ["String"], where),
            *self._value(reply.get("parameters", {}), ["ResponseParameters"], where),
        ]

    def _fields(self, value, definition, where):
        fields = {field["name"]: field for field in definition.get("fields", [])}
        problems = [f"{where}.{name}: no such field" for name in value if name not in fields]
        for name, field in fields.items():
            if name in value:
                problems += self._value(value[name], field["types"], f"{where}.{name}")
            elif field["required"]:
                problems.append(f"{where}.{name}: missing")
        return problems

    def _value(self, value, types, where):
        return min((self._as_type(value, name, where) for name in types), key=len)

    def _as_type(self, value, name, where):
        mismatch = [f"{where}: {type(value).__name__} is no {name}"]
        if name in PLAIN:
            return [] if type(value) in PLAIN[name] else mismatch
        if name.startswith("Array of "):
            if not isinstance(value, list):
                return mismatch
            item = name.removeprefix("Array of ")
            return [problem for each in value for problem in self._as_type(each, item, f"{where}[]")]
        if subtypes := self.types[name].get("subtypes"):
            return self._value(value, subtypes, where)
        return self._fields(value, self.types[name], where) if isinstance(value, dict) else mismatch
