"""pygls's protocol, with the answers that LSP prescribes for messages that are malformed or out of turn."""

from __future__ import annotations

import json
import logging
from typing import Any

from lsprotocol import types
from pygls.exceptions import JsonRpcException
from pygls.protocol import LanguageServerProtocol

log = logging.getLogger(__name__)

# pygls's own handlers for the rest keep a second copy of each buffer, split its lines at form feeds, hold a future
# for every notification for ever, and answer "cancelled" for a command that goes on running.
_LEFT_TO_PYGLS = (types.INITIALIZE, types.SHUTDOWN, types.SET_TRACE)


class Protocol(LanguageServerProtocol):
    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        for method in set(self.fm.builtin_features).difference(_LEFT_TO_PYGLS):
            del self.fm.builtin_features[method]

    @property
    def is_shut_down(self) -> bool:
        return self._shutdown

    def receive(self, body: bytes) -> None:
        try:
            data = json.loads(body)
        except (ValueError, RecursionError):
            self._refuse({"id": None}, types.ErrorCodes.ParseError, "The message is not JSON.")
            return
        if not _is_message(data):
            number = data.get("id") if isinstance(data, dict) else None
            request = {"id": number if isinstance(number, int | str) else None}
            self._refuse(request, types.ErrorCodes.InvalidRequest, "The message is not JSON-RPC 2.0.")
        elif "method" not in data:
            self._answered(data)
        elif refusal := self._out_of_turn(data["method"]):
            self._refuse(data, *refusal)
        elif self._takes(data["method"], is_request="id" in data):
            self._dispatch(data)
        elif "id" in data:
            self._refuse(data, types.ErrorCodes.MethodNotFound, f"There is no request {data['method']}.")

    def _takes(self, method: str, *, is_request: bool) -> bool:
        """pygls would run a notification that was sent as a request, and never answer it."""
        is_known = method in self.fm.features or method in (*_LEFT_TO_PYGLS, types.CANCEL_REQUEST)
        return is_known and is_request == (self.get_result_type(method) is not None)

    def _out_of_turn(self, method: str) -> tuple[types.ErrorCodes, str] | None:
        is_initialized = self._workspace is not None
        if method == types.EXIT:
            return None
        if self._shutdown:
            return types.ErrorCodes.InvalidRequest, "The server has been shut down."
        if method == types.INITIALIZE:
            return (types.ErrorCodes.InvalidRequest, "The server is already initialized.") if is_initialized else None
        return None if is_initialized else (types.ErrorCodes.ServerNotInitialized, "Send initialize first.")

    def _dispatch(self, data: dict[str, Any]) -> None:
        try:
            message = self.structure_message(data)
        except JsonRpcException:
            self._refuse(data, types.ErrorCodes.InvalidParams, f"The parameters do not fit {data['method']}.")
        else:
            self.handle_message(message)

    def _handle_cancel_notification(self, msg_id: int | str) -> None:
        """Editors often cancel a request that has just been answered, which pygls would log as a fault."""
        if msg_id in self._request_futures:
            super()._handle_cancel_notification(msg_id)

    def _answered(self, data: dict[str, Any]) -> None:
        """Results stay plain JSON: the server asks for nothing typed, and an odd answer must still end its wait."""
        error = data.get("error")
        failure = (
            None if error is None else types.ResponseError(code=types.ErrorCodes.InternalError, message=str(error))
        )
        self._handle_response(data["id"], data.get("result"), failure)

    def _refuse(self, data: dict[str, Any], code: types.ErrorCodes, reason: str) -> None:
        log.warning("Refused a message: %s", reason)
        if "id" in data:
            self._send_data({"jsonrpc": "2.0", "id": data["id"], "error": {"code": code.value, "message": reason}})


def _is_message(data: object) -> bool:
    if not isinstance(data, dict) or data.get("jsonrpc") != "2.0" or not isinstance(data.get("id"), int | str | None):
        return False
    if "method" in data:
        return isinstance(data["method"], str) and data.get("id", "") is not None
    return "id" in data
