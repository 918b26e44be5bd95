use std::path::PathBuf;

use greenproof_api::Result;
use greenproof_formats::report::MAX_BYTES;
use greenproof_service::attestation::{Headline, PublicKey, Statement};
use serde_json::json;

use crate::{
    Exit, input,
    ui::{Ui, bad, good, say, strong, wary},
};

/// Check signed evidence
#[derive(clap::Subcommand)]
pub enum Command {
    /// Check a release's attestation, offline. Exits with 1 if it does not hold
    Verify {
        /// What `greenproof release attestation` printed
        file: PathBuf,
        /// The signer's public key as PEM, or a file that holds it
        #[arg(long, value_name = "PUBLIC_KEY", allow_hyphen_values = true)]
        key: String,
    },
}

pub fn run(Command::Verify { file, key }: Command, ui: Ui) -> Result<Exit> {
    let pem =
        if key.contains("-----BEGIN") { key } else { input::read_text(key.as_ref(), 1 << 20)? };
    let key = PublicKey::from_pem(&pem)?;
    match key.open(input::read_text(&file, MAX_BYTES)?.as_bytes()) {
        Ok(statement) => {
            ui.answer(&json!({ "valid": true, "statement": statement }), |_| show(&statement));
            Ok(Exit::Yes)
        }
        Err(reason) => {
            ui.answer(&json!({ "valid": false, "reason": reason }), |_| {
                say!(bad("Not valid. "), &reason)
            });
            Ok(Exit::No)
        }
    }
}

fn show(Statement { subject, predicate, .. }: &Statement<Headline>) {
    for shipped in subject {
        say!(
            good("Valid. "),
            &predicate.workspace,
            " ",
            strong(&shipped.name),
            " is commit ",
            &shipped.digest.git_commit,
            "."
        );
    }
    say!(
        "Shipped at ",
        predicate.shipped_at,
        " by ",
        &predicate.shipped_by,
        ". The gate said ",
        strong(&predicate.decision),
        "."
    );
    predicate.override_reason.iter().for_each(|reason| say!(wary("Against the gate: "), reason));
}
