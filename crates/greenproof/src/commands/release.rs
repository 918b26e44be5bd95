use greenproof_api::{
    ErrorCode, Prose, Result,
    ops::{GateRelease, GetAttestation, ShipRelease},
};
use greenproof_core::{gate::GateDecision, git::CommitId, id::ReleaseId};
use serde_json::json;

use crate::{
    Exit,
    session::{Acting, Session},
    show,
    ui::{Ui, good, print_json, say, wary},
};

/// Ask whether a release may ship, and ship it
#[derive(clap::Subcommand)]
pub enum Command {
    /// Say whether the release may ship. Exits with 1 for `hold`
    Gate {
        #[arg(value_name = "R")]
        release: ReleaseId,
        /// Ask about this commit instead of the working tree
        #[arg(long)]
        commit: Option<String>,
    },
    /// Freeze and sign the evidence for a commit whose gate is open. Exits with 1 for `hold`
    Ship {
        #[arg(value_name = "R")]
        release: ReleaseId,
        #[arg(long, default_value = "HEAD")]
        commit: String,
        /// Ship although the gate holds, as the person at this terminal. The reason is signed too
        #[arg(long, alias = "override", value_name = "REASON")]
        override_reason: Option<Prose>,
    },
    /// Print a shipped release's signed evidence, as a DSSE envelope
    Attestation {
        #[arg(value_name = "R")]
        release: ReleaseId,
        /// Print the key that checks it instead, as PEM
        #[arg(long)]
        public_key: bool,
    },
}

pub async fn run(command: Command, session: &Session, ui: Ui) -> Result<Exit> {
    let resolve = |name: &str| session.commit(name);
    match command {
        Command::Gate { release, commit } => {
            gate(release, commit.as_deref().map(resolve).transpose()?, session, ui).await
        }
        Command::Ship { release, commit, override_reason } => {
            let commit = Some(resolve(&commit)?);
            let acting = if override_reason.is_some() { Acting::AsPerson } else { Acting::AsToken };
            match session
                .send_as(acting, ShipRelease { release, commit: commit.clone(), override_reason })
                .await
            {
                // That the gate holds is an answer, with reasons to show.
                Err(error) if error.error == ErrorCode::PolicyRefused => {
                    gate(release, commit, session, ui).await?;
                    if !ui.json && working_tree_would_ship(release, session).await {
                        say!("The working tree would ship, and the commit is not the same code.");
                        say!("Commit all that `git status` lists, new files too, and ship that.");
                    }
                    Ok(Exit::No)
                }
                shipped => {
                    ui.answer(&shipped?, |release| {
                        let Some(shipment) = &release.shipped else { return };
                        say!(
                            good("Shipped "),
                            release.id,
                            " ",
                            &release.name,
                            " at commit ",
                            shipment.commit.short(),
                            "."
                        );
                        shipment
                            .override_reason
                            .iter()
                            .for_each(|reason| say!(wary("Against the gate: "), reason));
                        say!(
                            "For the signed evidence, run `greenproof release attestation ",
                            release.id,
                            "`."
                        );
                    });
                    Ok(Exit::Yes)
                }
            }
        }
        Command::Attestation { release, public_key } => {
            let attestation = session.send(GetAttestation { release }).await?;
            match public_key {
                true => ui.answer(&json!({ "publicKey": attestation.public_key }), |_| {
                    say!(attestation.public_key.trim_end())
                }),
                false => print_json(&attestation.envelope),
            }
            Ok(Exit::Yes)
        }
    }
}

async fn gate(
    release: ReleaseId,
    commit: Option<CommitId>,
    session: &Session,
    ui: Ui,
) -> Result<Exit> {
    let gate = session.send(GateRelease { release, tree: None, commit }).await?;
    ui.answer(&gate, show::gate);
    Ok((gate.decision == GateDecision::Ship).into())
}

async fn working_tree_would_ship(release: ReleaseId, session: &Session) -> bool {
    let gate = session.send(GateRelease { release, tree: None, commit: None });
    session.repository().is_ok() && gate.await.is_ok_and(|gate| gate.decision == GateDecision::Ship)
}
