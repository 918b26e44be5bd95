//! A real S3 store for one test.

use std::{fs::File, net::TcpListener};

use super::{Running, tool};
use crate::support::{Outcome, Project, eventually};

const KEY: &str = "tester";
pub const SECRET: &str = "a-secret-for-the-test";

/// SeaweedFS on loopback, with the bucket `proof`.
pub struct S3 {
    _process: Running,
    pub endpoint: String,
}

impl S3 {
    pub fn start(host: &Project) -> Self {
        let free: Vec<_> = (0..8).map(|_| TcpListener::bind("127.0.0.1:0").unwrap()).collect();
        let ports: Vec<_> =
            free.into_iter().map(|socket| socket.local_addr().unwrap().port()).collect();
        let flags = [
            "s3.port",
            "s3.port.grpc",
            "master.port",
            "master.port.grpc",
            "volume.port",
            "volume.port.grpc",
            "filer.port",
            "filer.port.grpc",
        ];
        let weed = tool("conda/bin/weed");
        let mut command = host.command(weed.to_str().unwrap());
        command.args([
            "server",
            "-s3",
            "-ip=127.0.0.1",
            "-ip.bind=127.0.0.1",
            "-dir=.",
            "-volume.max=50",
            "-master.volumeSizeLimitMB=10",
            "-s3.port.iceberg=0",
        ]);
        command.args(flags.iter().zip(&ports).map(|(flag, port)| format!("-{flag}={port}")));
        command.args(["-filer.localSocket=filer.sock", "-s3.localSocket=s3.sock"]);
        command.env("AWS_ACCESS_KEY_ID", KEY).env("AWS_SECRET_ACCESS_KEY", SECRET);
        let process =
            command.stderr(File::create(host.outside("weed.log")).unwrap()).spawn().unwrap();
        let s3 =
            Self { _process: Running(process), endpoint: format!("http://127.0.0.1:{}", ports[0]) };
        eventually(|| (s3.request(host, "PUT", "proof").code == 0).then_some(()));
        s3
    }

    pub fn request(&self, host: &Project, method: &str, path: &str) -> Outcome {
        let mut curl = host.command("curl");
        curl.args([
            "--fail",
            "--noproxy",
            "*",
            "--aws-sigv4",
            "aws:amz:us-east-1:s3",
            "--request",
            method,
        ]);
        Outcome::of(curl.args([
            "--user",
            &format!("{KEY}:{SECRET}"),
            &format!("{}/{path}", self.endpoint),
        ]))
    }
}

impl Project {
    /// The same, with its files in the bucket that is reached at `endpoint`.
    pub fn with_s3(&self, endpoint: &str) -> Self {
        self.with_env("GREENPROOF_BLOB_URL", "s3://proof/files")
            .with_env("AWS_ENDPOINT", endpoint)
            .with_env("AWS_ACCESS_KEY_ID", KEY)
            .with_env("AWS_SECRET_ACCESS_KEY", SECRET)
    }
}
