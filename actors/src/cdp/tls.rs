//! TLS to a hosted browser, which trusts the system's certificates or those that `SSL_CERT_FILE` names.

use std::sync::{Arc, LazyLock};

use rustls::crypto::CryptoProvider;
use rustls::pki_types::CertificateDer;
use rustls::{ClientConfig, RootCertStore};
use tokio_tungstenite::Connector;
use ureq::tls::{Certificate, RootCerts, TlsConfig};

const UNTRUSTED: &str = "its certificate was refused; if it is a private one, name its issuer in SSL_CERT_FILE";

static ROOTS: LazyLock<Vec<CertificateDer<'static>>> = LazyLock::new(|| rustls_native_certs::load_native_certs().certs);

/// It is named, because the process's default is the host's to choose.
#[allow(deprecated, reason = "ring has no post-quantum algorithms, but it needs no more than a C compiler")]
fn provider() -> Arc<CryptoProvider> {
    rustls::crypto::ring::default_provider().into()
}

pub fn for_socket() -> Result<Connector, rustls::Error> {
    let mut roots = RootCertStore::empty();
    roots.add_parsable_certificates(ROOTS.iter().cloned());
    let builder = ClientConfig::builder_with_provider(provider()).with_safe_default_protocol_versions()?;
    Ok(Connector::Rustls(builder.with_root_certificates(roots).with_no_client_auth().into()))
}

pub fn for_listing() -> TlsConfig {
    let roots = RootCerts::from(ROOTS.iter().map(|root| Certificate::from_der(root)));
    TlsConfig::builder().unversioned_rustls_crypto_provider(provider()).root_certs(roots).build()
}

/// What to say of a failed connection. The library's own message can quote the address.
pub fn cause_of(error: &std::io::Error) -> String {
    match error.get_ref().and_then(|inner| inner.downcast_ref()) {
        Some(rustls::Error::InvalidCertificate(_)) => UNTRUSTED.into(),
        Some(_) => "it does not speak TLS".into(),
        None => error.kind().to_string(),
    }
}
