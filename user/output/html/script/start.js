// SPDX-License-Identifier: MIT
// Brings the parts of a page to life.
/// <reference path="elements.js" />
/// <reference path="table.js" />
/// <reference path="timeline.js" />
/// <reference path="treemap.js" />
/* global make, byId, Table, Timeline, Treemap */
'use strict';

document.documentElement.className = 'scripted';
document.addEventListener('DOMContentLoaded', () => {
	const parts = /** @type {HTMLTemplateElement?} */ (document.querySelector('#parts'));

	for (const section of document.querySelectorAll('section')) {
		const link = make('a', String(section.children[0].textContent));
		link.href = `#${section.id}`;
		byId('contents').append(link);
	}
	for (const table of document.querySelectorAll('table'))
		if (table.className === 'rows')
			new Table(table);
	if (byId('moments'))
		new Timeline();
	if (parts)
		new Treemap(/** @type {HTMLElement} */ (parts.content.firstElementChild));
});
