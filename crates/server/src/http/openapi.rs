//! The OpenAPI document: the fixed routes of `openapi.json`, and one path for each operation.

use axum::Json;
use greenproof_api::{
    Error,
    catalogue::{self, Entry},
};
use schemars::{SchemaGenerator, generate::SchemaSettings};
use serde_json::{Value, json};

use super::answer::Answer;

pub(super) async fn document() -> Answer<Json<Value>> {
    let mut document: Value =
        serde_json::from_str(include_str!("openapi.json")).map_err(Error::internal)?;
    document["info"]["version"] = env!("CARGO_PKG_VERSION").into();

    let settings = SchemaSettings::draft2020_12()
        .with(|settings| settings.definitions_path = "/components/schemas".into());
    let mut schemas = settings.into_generator();
    schemas.subschema_for::<Error>();
    for entry in catalogue::ALL {
        let path = format!("/api/v1/call/{}", entry.info.name);
        document["paths"][path] = json!({ "post": operation(entry, &mut schemas) });
    }
    document["components"]["schemas"] = schemas.take_definitions(true).into();
    Ok(Json(document))
}

fn operation(entry: &Entry, schemas: &mut SchemaGenerator) -> Value {
    let (input, output) = entry.exact_schemas(schemas);
    let content = |schema| json!({ "application/json": { "schema": schema } });
    let parameters = ["Space", "Remote", "Branch", "Commit", "Tree", "Run", "Agent"]
        .map(|name| json!({ "$ref": format!("#/components/parameters/{name}") }));
    let security = match entry.info.toolset.is_for_people() {
        true => json!([{ "session": [] }]),
        false => json!([{ "token": [] }, { "session": [] }]),
    };
    json!({
        "operationId": entry.tool_name(),
        "tags": [entry.info.toolset],
        "description": entry.contract().description,
        "security": security,
        "parameters": parameters,
        "requestBody": { "required": true, "content": content(input) },
        "responses": {
            "200": { "description": "The answer.", "content": content(output) },
            "default": { "$ref": "#/components/responses/Error" },
        },
    })
}
