import './live.js';
import './forms.js';
import './graph.js';
import './editor.js';
import './hand.js';
