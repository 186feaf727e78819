mod ending;
mod examples;
mod model;
mod pattern;
