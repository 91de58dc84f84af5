// SPDX-License-Identifier: MIT
// Opens a moment of the timeline, and compares two.
/// <reference path="elements.js" />
/* global make, byId, sizeText */
/* exported Timeline */
'use strict';

/** @typedef {{bytes: number, estimated: boolean}} Figure */

const DRAWING_WIDTH = 10000;
const LISTED_ROWS = 8;
const KINDS = [
	['process', 'Processes, with swap and what they hold'],
	['cgroup', 'Pods, containers and cgroups'],
	['holding', 'Holdings'],
	['line', 'Lines'],
];

/** @param {string} id */
const templateRows = id => /** @type {HTMLElement[]} */ (
	[.../** @type {HTMLTemplateElement} */ (byId(id)).content.children]);

/** @param {Figure} figure */
const figureText = ({bytes, estimated}) => (estimated ? '~' : '') + sizeText(bytes);

/** One snapshot's largest rows. */
class Moment {
	/** @param {HTMLElement} data */
	constructor(data) {
		this.data = data.dataset;
		/** @type {Map<number, Figure>} */
		this.rows = new Map(String(data.textContent).split(' ').filter(Boolean).map(row => {
			const [thing, bytes] = row.split(':').map(text => parseInt(text));
			return [thing, {bytes, estimated: row.endsWith('~')}];
		}));
	}

	/**
	 * What it lacks was at most as large as the floor of its kind.
	 * @param {number} thing
	 * @param {string} kind
	 */
	bounds(thing, kind) {
		const row = this.rows.get(thing);
		const floor = Number(this.data[kind] ?? Infinity);

		if (row)
			return {least: row.bytes, most: row.bytes, text: figureText(row)};
		const text = floor === Infinity ? '?' : floor ? `≤ ${sizeText(floor)}` : '0';
		return {least: 0, most: floor, text};
	}
}

class Timeline {
	constructor() {
		this.chart = /** @type {SVGSVGElement} */ (document.querySelector('.chart > svg'));
		this.strips = [...this.chart.querySelectorAll('rect')];
		this.things = templateRows('things');
		this.moments = templateRows('moments');
		/** @type {number[]} */
		this.chosen = [];
		this.pointed = this.strips.length - 1;

		this.strips.forEach((strip, index) => {
			strip.addEventListener('mouseover', () => this.point(index));
			strip.addEventListener('click', () => this.choose(index));
		});
		this.chart.addEventListener('keydown', event => this.press(event));
		this.chart.addEventListener('focus', () => this.point(this.pointed));
		for (const button of byId('incidents').querySelectorAll('button'))
			this.flag(button);
	}

	/** @param {HTMLButtonElement} button */
	flag(button) {
		const incident = /** @type {HTMLElement} */ (button.parentElement);
		const flag = byId('flags').appendChild(make('button', '▼'));
		const index = this.moments
			.findIndex(moment => moment.dataset.number === button.dataset.number);

		flag.className = incident.className;
		flag.title = String(incident.textContent);
		flag.tabIndex = -1;
		flag.style.left = `${100 * Number(button.dataset.at) / DRAWING_WIDTH}%`;
		for (const opener of index < 0 ? [] : [button, flag])
			opener.addEventListener('click', () => this.open([index]));
	}

	/** @param {number} index */
	point(index) {
		this.strips[this.pointed].classList.remove('pointed');
		this.pointed = index;
		this.strips[index].classList.add('pointed');
		byId('pointed').textContent = this.strips[index].textContent;
	}

	/** @param {number} index */
	choose(index) {
		const second = this.chosen.length === 1 && this.chosen[0] !== index;
		this.open(second ? [this.chosen[0], index].sort((a, b) => a - b) : [index]);
	}

	/** @param {KeyboardEvent} event */
	press(event) {
		const last = this.strips.length - 1, stride = Math.ceil(last / 20);
		const steps = new Map([['ArrowLeft', -1], ['ArrowRight', 1], ['PageUp', -stride],
			['PageDown', stride], ['Home', -last], ['End', last]]);
		const step = steps.get(event.key);

		if (step !== undefined && !event.altKey)
			this.point(Math.max(0, Math.min(last, this.pointed + step)));
		else if (['Enter', ' '].includes(event.key))
			this.choose(this.pointed);
		else if (event.key === 'Escape')
			this.open([]);
		else
			return;
		event.preventDefault();
	}

	/** @param {number[]} chosen */
	open(chosen) {
		const moments = chosen.map(index => new Moment(this.moments[index]));
		const [a, b] = moments.map(moment => moment.data);

		this.chosen = chosen;
		this.chart.querySelectorAll('.chosen').forEach(line => line.remove());
		for (const index of chosen) {
			const line = document.createElementNS(this.chart.namespaceURI, 'line');
			const x = String(this.strips[index].dataset.at);
			for (const [name, value] of [['class', 'chosen'], ['x1', x], ['x2', x],
				['y2', '100%']])
				line.setAttribute(name, value);
			this.chart.append(line);
		}
		byId('opened').replaceChildren();
		if (!a)
			return;
		byId('opened').append(
			make('h3', b ? `From ${a.time} to ${b.time}` : `At ${a.time}`),
			make('p', b ? `All of it: memacct diff FILE@${a.number} FILE@${b.number}` :
				`All of it: memacct --from FILE@${a.number}`),
			...KINDS.flatMap(([kind, title]) => this.table(kind, title, moments)));
	}

	/**
	 * @param {string} kind
	 * @param {string} title
	 * @param {Moment[]} moments
	 */
	table(kind, title, moments) {
		const things = [...new Set(moments.flatMap(moment => [...moment.rows.keys()]))]
			.filter(thing => this.things[thing].className === kind);
		const rows = things.map(thing => this.row(thing, kind, moments))
			.filter(row => row.weight).sort((a, b) => b.weight - a.weight);
		const table = make('table');
		const headings = moments[1] ? ['change', 'before', 'after'] : ['size'];

		table.dataset.kind = kind;
		table.createTHead().insertRow()
			.append(...[title, ...headings].map(text => make('th', text)));
		const body = table.createTBody();
		for (const {cells} of rows.slice(0, LISTED_ROWS))
			body.insertRow().append(...cells.map(text => make('td', text)));
		return rows.length ? [table] : [];
	}

	/**
	 * A change is the least that the bounds of both sides allow.
	 * @param {number} thing
	 * @param {string} kind
	 * @param {Moment[]} moments
	 */
	row(thing, kind, moments) {
		const name = String(this.things[thing].textContent);
		const [a, b] = moments.map(moment => moment.bounds(thing, kind));

		if (!b)
			return {weight: a.least, cells: [name, a.text]};
		const change = Math.max(b.least - a.most, 0) + Math.min(b.most - a.least, 0);
		const bounded = a.least < a.most || b.least < b.most;
		const text = [bounded ? 'at least ' : '', /~/.test(a.text + b.text) ? '~' : '',
			change > 0 ? '+' : '', sizeText(change)].join('');
		return {weight: Math.abs(change), cells: [name, text, a.text, b.text]};
	}
}
