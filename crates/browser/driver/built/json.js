"use strict";
Object.defineProperty(exports, "__esModule", { value: true });
exports.json = json;
function json(value) {
    return JSON.stringify(value, (_key, part) => typeof part === "string" ? Buffer.from(part).toString() : part);
}
