"""Templates of moses.ini, which both phrase-based engines use."""
