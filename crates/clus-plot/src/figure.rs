//! A finished figure, and the formats that it can be written in.

use std::path::Path;

use clus_core::{Error, Result};

use crate::draw::{Panel, png, svg};

/// One or more panels, side by side.
#[derive(Debug, Clone)]
#[must_use]
pub struct Figure {
    panels: Vec<Panel>,
}

/// A file format for figures.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Format {
    /// Vector graphics.
    Svg,
    /// Pixels.
    Png,
}

impl Format {
    /// The format that the extension of a file names.
    pub fn of(path: &Path) -> Result<Self> {
        match path.extension().map(|extension| extension.to_ascii_lowercase()) {
            Some(extension) if extension == "svg" => Ok(Self::Svg),
            Some(extension) if extension == "png" => Ok(Self::Png),
            _ => Err(Error::parameter("a figure's file", "a name that ends in .svg or .png", path.display())),
        }
    }
}

impl Figure {
    pub(crate) fn new(panel: Panel) -> Self {
        Self { panels: vec![panel] }
    }

    /// Replaces the title of the first panel.
    pub fn title(mut self, title: &str) -> Self {
        self.panels[0].retitle(title);
        self
    }

    /// This figure with another on its right.
    pub fn beside(mut self, other: Self) -> Self {
        self.panels.extend(other.panels);
        self
    }

    /// One `<svg>` element. It has no ids, styles or scripts, so any number can be inlined in one HTML page.
    pub fn to_svg(&self) -> String {
        svg::write(&self.panels)
    }

    /// A PNG file, at two pixels to each unit of the SVG. It needs no installed font.
    pub fn to_png(&self) -> Result<Vec<u8>> {
        png::write(&self.panels)
    }

    /// The content of a file in the given format.
    pub fn to_bytes(&self, format: Format) -> Result<Vec<u8>> {
        match format {
            Format::Svg => Ok(self.to_svg().into_bytes()),
            Format::Png => self.to_png(),
        }
    }
}
