"""A company's own certificate authority."""

import trustme
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization


def company_authority():
    """Make an authority that, like many real ones, marks none of its constraints as critical."""
    proper = trustme.CA()
    model = x509.load_pem_x509_certificate(proper.cert_pem.bytes())
    key = serialization.load_pem_private_key(proper.private_key_pem.bytes(), None)
    dates = model.not_valid_before_utc, model.not_valid_after_utc
    builder = x509.CertificateBuilder(model.issuer, model.subject, key.public_key(), 1, *dates)
    for extension in model.extensions:
        builder = builder.add_extension(extension.value, critical=False)
    certificate = builder.sign(key, hashes.SHA256()).public_bytes(serialization.Encoding.PEM)
    return trustme.CA.from_pem(certificate, proper.private_key_pem.bytes())
