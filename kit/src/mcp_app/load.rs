//! Something that a document would fetch.

#[derive(Clone, Copy, PartialEq)]
pub enum Purpose {
    /// Or sound or video.
    Image,
    /// A script or a style sheet.
    Code,
    Font,
    Frame,
    Base,
    /// A plug-in or a redirection, which no `csp` entry allows.
    Banned,
}

pub struct Load {
    /// The construct, for the message.
    pub written: String,
    pub purpose: Purpose,
    pub url: String,
}
