//! Files that are named on the command line.

use std::{fs::File, io::Read, path::Path};

use greenproof_api::{Error, ErrorCode, Result};

/// Reads a file, or standard input for `-`, and refuses one of more than `limit` bytes.
pub fn read(path: &Path, limit: u64) -> Result<Vec<u8>> {
    let name = path.display();
    let unreadable =
        |error| Error::invalid(format!("{name} cannot be read: {error}.")).hint("Check the path.");
    let too_large = || {
        let message = format!("{name} is larger than the limit of {} MiB.", limit >> 20);
        ErrorCode::TooLarge.because(message).hint("Split it into several.")
    };
    let mut bytes = Vec::new();
    if path.as_os_str() == "-" {
        std::io::stdin().take(limit + 1).read_to_end(&mut bytes).map_err(unreadable)?;
    } else {
        let file = File::open(path).map_err(unreadable)?;
        if file.metadata().map_err(unreadable)?.len() > limit {
            return Err(too_large());
        }
        file.take(limit + 1).read_to_end(&mut bytes).map_err(unreadable)?;
    }
    if bytes.len() as u64 > limit { Err(too_large()) } else { Ok(bytes) }
}

/// As [`read`], without a byte order mark.
pub fn read_text(path: &Path, limit: u64) -> Result<String> {
    Ok(encoding_rs::UTF_8.decode(&read(path, limit)?).0.into_owned())
}
