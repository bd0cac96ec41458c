# What patients have, and what each condition leaves in the record.
# Model-labelled: a language model wrote this and no clinician has checked it, so it is not for clinical use.
#   codes         ICD-9-CM diagnoses, of which one is coded: an entry stands for every code that begins with it, and
#                 `a-b` for a range. Earlier entries are commoner
#   procedures    ICD-9-CM procedures, written the same way, and drugs, by class: each with its chance
#   findings      standard deviations by which a lab or vital moves. Only a chronic condition's findings do not fade
#   cdiff         added to the log hazard for the rest of the stay
#   ulcer         added to the log hazard while the condition lasts
#   immobility    added, while the condition lasts, to the hidden state that the Braden scale measures

# One a stay. share: relative frequency; days: median stay; icu: chance of intensive care; age: mean; female: share;
# returns: multiplies the odds of readmission.
reasons:
  pneumonia: {share: 4.5, days: 4.2, icu: 0.1, age: 68, cdiff: 0.2, codes: ['486', '482', '481', '507.0'], drugs: {cephalosporin: 0.6, macrolide: 0.5, fluoroquinolone: 0.35, bronchodilator: 0.5}, procedures: {'87.44': 0.7, '93.96': 0.4}, findings: {WBC: 2, Temperature: 2, Oxygen saturation: -2, Procalcitonin: 3}}
  septicemia: {share: 4, days: 6, icu: 0.33, age: 67, cdiff: 0.4, ulcer: 0.3, codes: ['038.9', '038'], drugs: {broad penicillin: 0.6, gram-positive cover: 0.7, cephalosporin: 0.3, carbapenem: 0.2}, procedures: {'38.93': 0.3, '87.44': 0.5}, findings: {WBC: 3, Lactate: 3, Temperature: 2, Heart rate: 2, Systolic blood pressure: -2, Neutrophils: 3}}
  urinary infection: {share: 2.8, days: 3.4, icu: 0.03, age: 70, female: 0.7, cdiff: 0.2, codes: ['599.0', '590'], drugs: {cephalosporin: 0.6, fluoroquinolone: 0.4}, procedures: {'57.94': 0.3, '88.75': 0.2}, findings: {Urine WBC: 5, Urine RBC: 2, WBC: 1}}
  cellulitis: {share: 2.5, days: 3.6, icu: 0.01, age: 55, codes: ['682', '681', '730'], drugs: {gram-positive cover: 0.7, lincosamide: 0.3, surgical prophylaxis: 0.3}, procedures: {'86.04': 0.25, '86.22': 0.1}, findings: {CRP: 4, ESR: 3, WBC: 1}}
  lung disease flare: {share: 3.5, days: 3.4, icu: 0.08, age: 65, returns: 1.4, codes: ['491.21', '493.92', '494'], drugs: {corticosteroid: 0.85, bronchodilator: 0.95, macrolide: 0.4, airway drug: 0.5}, procedures: {'93.94': 0.6, '93.90': 0.2}, findings: {Arterial pCO2: 3, Respiratory rate: 2, Bicarbonate: 2}}
  gastrointestinal bleed: {share: 2.5, days: 3.4, icu: 0.15, age: 66, cdiff: 0.3, codes: ['578', '531', '532', '562.12'], drugs: {proton pump inhibitor: 0.95}, procedures: {'45.13': 0.6, '99.04': 0.5, '45.23': 0.3}, findings: {Hemoglobin: -3, Hematocrit: -3, BUN: 2}}
  pancreatitis: {share: 1.5, days: 4, icu: 0.07, age: 50, cdiff: 0.2, codes: ['577'], drugs: {injected opioid: 0.9}, procedures: {'88.01': 0.6, '51.10': 0.15}, findings: {Lipase: 8, Amylase: 6, Pain score: 3}}
  colitis: {share: 2, days: 3.6, icu: 0.03, age: 56, cdiff: 1, codes: ['558.9', '562.11', '009', '557'], drugs: {other antibiotic: 0.6, fluoroquinolone: 0.4, antidiarrheal: 0.3}, procedures: {'88.01': 0.7, '45.25': 0.2}, findings: {WBC: 1, Potassium: -2, Magnesium: -2}}
  dehydration: {share: 3, days: 3.4, icu: 0.05, age: 68, cdiff: 0.5, codes: ['276.51', '584.9', '276.1'], drugs: {electrolyte: 0.6}, procedures: {'88.75': 0.3}, findings: {BUN: 3, Creatinine: 3, Osmolality: 2}}
  diabetic crisis: {share: 1.5, days: 2.9, icu: 0.25, age: 46, codes: ['250.1', '250.2', '250.8'], drugs: {insulin: 1, electrolyte: 0.7}, findings: {Glucose: 9, Anion gap: 4, Bicarbonate: -3}}
  poisoning: {share: 2, days: 2.6, icu: 0.2, age: 43, cdiff: -0.5, codes: ['291.81', '965', '969', 960-989], drugs: {benzodiazepine: 0.6, vitamin: 0.7, reversal agent: 0.3}, procedures: {'94.62': 0.3}, findings: {AST: 2, Creatine kinase: 2}}
  sickle cell crisis: {share: 1, days: 4, icu: 0.02, age: 32, returns: 2, cdiff: -0.4, codes: ['282.62'], drugs: {injected opioid: 1, antihistamine: 0.6}, findings: {Hemoglobin: -4, LDH: 3, Pain score: 4}}
  syncope: {share: 3, days: 2.2, icu: 0.01, age: 64, cdiff: -0.6, codes: ['780.2', '780.4', '435'], procedures: {'89.52': 0.7, '87.03': 0.5, '88.72': 0.4}}
  other illness: {share: 10, days: 3.4, icu: 0.05, age: 56, codes: [240-289 320-389 460-599 680-706 710-739 780-799], procedures: {'87-88': 0.5}}
  heart failure: {share: 4.5, service: Cardiology, days: 4.6, icu: 0.1, age: 71, returns: 1.6, codes: ['428'], drugs: {diuretic: 1, beta blocker: 0.6, angiotensin blocker: 0.5}, procedures: {'88.72': 0.5, '87.44': 0.6}, findings: {BNP: 8, Oxygen saturation: -1}}
  myocardial infarction: {share: 3, service: Cardiology, days: 3.3, icu: 0.25, age: 66, female: 0.38, cdiff: -0.4, ulcer: -0.4, codes: ['410.71', '410'], drugs: {antiplatelet: 1, statin: 0.9, beta blocker: 0.8, vasodilator: 0.5}, procedures: {'37.22': 0.7, '88.56': 0.7, '00.66': 0.5, '36.07': 0.4}, findings: {Troponin I: 9, Creatine kinase: 3}}
  arrhythmia: {share: 2.5, service: Cardiology, days: 2.7, icu: 0.05, age: 69, cdiff: -0.6, codes: ['427.31', '427', '426'], drugs: {antiarrhythmic: 0.6, calcium blocker: 0.5, anticoagulant: 0.6}, procedures: {'89.52': 0.7, '99.61': 0.2, '37.34': 0.15, '37.83': 0.15}, findings: {Heart rate: 3}}
  chest pain: {share: 2.5, service: Cardiology, days: 1.8, icu: 0.005, age: 58, cdiff: -1, codes: ['786.5', '413'], drugs: {antiplatelet: 0.8, vasodilator: 0.4}, procedures: {'89.52': 0.8, '89.41': 0.4}}
  stroke: {share: 2.8, service: Neurology, days: 4.4, icu: 0.22, age: 69, immobility: 0.6, codes: ['434.91', '433', '431'], drugs: {antiplatelet: 0.7, statin: 0.7}, procedures: {'87.03': 0.9, '88.91': 0.6, '99.10': 0.1}, findings: {Systolic blood pressure: 3, LDL: 1}}
  seizure: {share: 1.3, service: Neurology, days: 2.7, icu: 0.12, age: 50, cdiff: -0.4, codes: ['345', '780.39'], drugs: {anticonvulsant: 1, benzodiazepine: 0.6}, procedures: {'89.14': 0.7, '87.03': 0.5}}
  cancer treatment: {share: 2.8, service: Oncology, type: Urgent, days: 5, icu: 0.04, age: 59, returns: 2.5, cdiff: 0.5, codes: ['V58.11', '288.0', 200-208], drugs: {chemotherapy: 0.7, cancer support: 0.6, antiviral: 0.4, antifungal: 0.3, corticosteroid: 0.5}, procedures: {'99.25': 0.6, '99.05': 0.15, '41.31': 0.1}, findings: {WBC: -4, Platelets: -3, Neutrophils: -3, Uric acid: 1}}
  bowel surgery: {share: 3, service: Surgery, type: Elective, days: 6, icu: 0.14, age: 61, cdiff: 0.5, codes: ['560', '153', '562.11', '569'], drugs: {surgical prophylaxis: 0.8, injected opioid: 0.9, broad penicillin: 0.2}, procedures: {'45.7': 0.75, '54.59': 0.3, '96.07': 0.4, '46': 0.25}}
  gallbladder or appendix: {share: 3, service: Surgery, days: 2.5, icu: 0.02, age: 46, returns: 0.5, cdiff: -0.3, codes: ['574', '540', '575'], drugs: {broad penicillin: 0.5, injected opioid: 0.9}, procedures: {'51.23 47.01': 0.9, '88.76': 0.5}, findings: {WBC: 2, ALT: 1}}
  other surgery: {share: 6, service: Surgery, type: Elective, days: 3, icu: 0.07, age: 55, returns: 0.7, cdiff: -0.2, codes: [140-173 210-216 550-553 996-998], drugs: {surgical prophylaxis: 0.8, injected opioid: 0.8, local anesthetic: 0.5}, procedures: {'06-34': 0.8, '40-59': 0.7, '76-86': 0.6}}
  joint replacement: {share: 3.5, service: Orthopedics, type: Elective, days: 3, icu: 0.01, age: 66, returns: 0.5, cdiff: -0.8, codes: ['715'], drugs: {surgical prophylaxis: 0.95, oral opioid: 0.9, nsaid: 0.6}, procedures: {'81.54 81.51': 1, '93.39': 0.6, '04.81': 0.4}}
  fracture: {share: 2, service: Orthopedics, days: 4.6, icu: 0.05, age: 70, immobility: 0.6, codes: ['820', 808-829], drugs: {surgical prophylaxis: 0.8, injected opioid: 0.9}, procedures: {'79.35 79': 0.9, '88.26': 0.6, '77-84': 0.5}, findings: {Pain score: 3}}
  heart surgery: {share: 1.6, service: Cardiac surgery, type: Elective, days: 7, icu: 0.92, age: 66, female: 0.32, ulcer: -0.3, codes: ['414.01', '424'], drugs: {surgical prophylaxis: 1, insulin: 0.8, antiplatelet: 0.9, vasopressor: 0.4}, procedures: {'36.1 35.2': 1, '39.61': 0.9, '35-37': 0.6}, findings: {Hemoglobin: -2, Platelets: -1}}
  vascular surgery: {share: 1.5, service: Vascular surgery, type: Urgent, days: 4.6, icu: 0.2, age: 68, ulcer: 0.3, codes: ['440.2', '441', '444'], drugs: {surgical prophylaxis: 0.8, antiplatelet: 0.7}, procedures: {'38.0-38.8 39.0-39.8': 1, '88.48': 0.4, '84.1': 0.15}}
  neurosurgery: {share: 2, service: Neurosurgery, type: Elective, days: 3.6, icu: 0.3, age: 56, cdiff: -0.3, codes: ['722', '724', '191', '430'], drugs: {surgical prophylaxis: 0.9, corticosteroid: 0.5, muscle relaxant: 0.4}, procedures: {'81.0': 0.5, '01-05': 0.8}}
  trauma: {share: 2, service: Trauma, days: 4.2, icu: 0.36, age: 44, female: 0.3, returns: 0.4, immobility: 0.4, codes: ['852', '807', 800-804 850-904 940-949], drugs: {injected opioid: 0.9, surgical prophylaxis: 0.4}, procedures: {'87.03': 0.7, '88.01': 0.6, '76-86': 0.8}, findings: {Lactate: 2, Creatine kinase: 3}}
  spinal cord injury: {share: 0.25, service: Trauma, days: 11, icu: 0.85, age: 46, female: 0.25, immobility: 1.5, ulcer: 0.5, codes: ['806', '952'], drugs: {muscle relaxant: 0.6, vasopressor: 0.4}, procedures: {'81.0': 0.7, '03.53': 0.6}}
  gynecologic surgery: {share: 1.5, service: Gynecology, type: Elective, days: 2.2, icu: 0.01, age: 47, female: 1, returns: 0, cdiff: -0.6, codes: ['218', 614-629], drugs: {surgical prophylaxis: 0.9, nsaid: 0.7}, procedures: {'68.4': 0.5, '65-71': 0.9}}
  delivery: {share: 10, service: Obstetrics, type: Term pregnancy, days: 2.5, icu: 0.003, age: 29, spread: 5, female: 1, returns: 0, cdiff: -1.2, codes: ['650', '664', '654.21', 640-676], drugs: {uterotonic: 0.95, nsaid: 0.9, penicillin: 0.25, local anesthetic: 0.6}, procedures: {'73.59 74.1': 1, '75.34': 0.6, '75.69': 0.3, '03.91': 0.5, '72-75': 0.3}}
  mental illness: {share: 4, service: Psychiatry, days: 6, icu: 0, age: 41, cdiff: -1.6, immobility: -1, codes: ['296', '295', '298'], drugs: {antipsychotic: 0.8, antidepressant: 0.5, benzodiazepine: 0.5}, procedures: {'94.1-94.4': 0.7}}
  childhood illness: {share: 2, service: Pediatrics, days: 2.3, icu: 0.05, age: 8, spread: 4, returns: 0.6, codes: ['493', '466', '486', '008.8'], drugs: {bronchodilator: 0.5, penicillin: 0.3}}

# Kept from stay to stay. share: prevalence at average frailty, which rises with age; slope: log odds a unit of frailty.
chronic:
  hypertension: {share: 0.48, slope: 0.9, codes: ['401.9', '401.1'], drugs: {angiotensin blocker: 0.55, calcium blocker: 0.4, beta blocker: 0.35, diuretic: 0.25}, findings: {Systolic blood pressure: 2, Diastolic blood pressure: 1}}
  hyperlipidemia: {share: 0.3, codes: ['272.4', '272'], drugs: {statin: 0.85}, findings: {Triglycerides: 1}}
  diabetes: {share: 0.27, ulcer: 0.25, codes: ['250.00', '250.6', '250.4'], drugs: {insulin: 0.85, oral antidiabetic: 0.45, gabapentinoid: 0.15}, findings: {Glucose: 4, Hemoglobin A1c: 4}}
  coronary disease: {share: 0.16, codes: ['414.01', '412', 'V45.81'], drugs: {antiplatelet: 0.85, beta blocker: 0.6, vasodilator: 0.2}}
  chronic heart failure: {share: 0.1, slope: 1, cdiff: 0.15, ulcer: 0.2, codes: ['428', '425.4'], drugs: {diuretic: 0.8, beta blocker: 0.6}, findings: {BNP: 4}}
  atrial fibrillation: {share: 0.1, slope: 1, codes: ['427.31'], drugs: {anticoagulant: 0.65, antiarrhythmic: 0.3}, findings: {INR: 3}}
  kidney disease: {share: 0.1, slope: 1, cdiff: 0.3, ulcer: 0.15, codes: ['585.3', '403.90', '585.9'], findings: {Creatinine: 4, BUN: 3, Hemoglobin: -1, Urine protein: 3}}
  kidney failure: {share: 0.042, cdiff: 0.4, ulcer: 0.3, codes: ['585.6', '403.91'], drugs: {renal drug: 0.85, hematinic: 0.6}, procedures: {'39.95': 0.92}, findings: {Creatinine: 12, BUN: 5, Phosphorus: 3, Potassium: 2}}
  lung disease: {share: 0.13, codes: ['496', '492.8', '493.90'], drugs: {bronchodilator: 0.85, airway drug: 0.5}, findings: {Oxygen saturation: -1}}
  cirrhosis: {share: 0.03, slope: 0.3, cdiff: 0.6, ulcer: 0.2, codes: ['571.5', '571.2', '572'], drugs: {liver drug: 0.8, diuretic: 0.5}, procedures: {'54.91': 0.25}, findings: {Bilirubin: 5, Albumin: -2, Platelets: -3, Ammonia: 3, AST: 3}}
  cancer: {share: 0.08, slope: 0.5, cdiff: 0.4, ulcer: 0.2, codes: ['162', '197', '198', 150-159], drugs: {cancer support: 0.35, oral opioid: 0.4, chemotherapy: 0.06}, findings: {Hemoglobin: -1, LDH: 2, Alkaline phosphatase: 2}}
  transplant: {share: 0.02, slope: 0.2, cdiff: 0.3, codes: ['V42.0', 'V42.7'], drugs: {immunosuppressant: 0.95, corticosteroid: 0.6, antiviral: 0.3}}
  hiv: {share: 0.02, slope: 0, cdiff: 0.4, codes: ['042', 'V08'], drugs: {antiretroviral: 0.9, other antibiotic: 0.3}, findings: {Lymphocytes: -3}}
  inflammatory bowel disease: {share: 0.016, slope: 0, cdiff: 1.1, codes: ['555', '556'], drugs: {bowel anti-inflammatory: 0.8, corticosteroid: 0.3}, findings: {CRP: 2}}
  dementia: {share: 0.03, slope: 1.4, immobility: 0.6, cdiff: 0.2, ulcer: 0.2, codes: ['294.20', '290', '331.0'], drugs: {dementia drug: 0.6, antipsychotic: 0.3}}
  parkinsonism: {share: 0.012, immobility: 0.5, codes: ['332.0'], drugs: {antiparkinsonian: 0.95}}
  paralysis: {share: 0.022, slope: 0.4, immobility: 1.3, cdiff: 0.4, ulcer: 0.6, codes: ['344', '438.2', '342'], drugs: {muscle relaxant: 0.6, urologic: 0.3}, procedures: {'57.94': 0.4}}
  malnutrition: {share: 0.04, slope: 1.1, cdiff: 0.6, ulcer: 0.6, codes: ['263.9', '262', '261', '799.4'], drugs: {vitamin: 0.7}, findings: {Albumin: -3, Prealbumin: -4, BMI: -3, Total protein: -2}}
  feeding tube: {share: 0.012, slope: 1.2, immobility: 0.6, cdiff: 0.6, codes: ['V44.1', '787.2'], procedures: {'96.6': 0.9}}
  arterial disease: {share: 0.05, ulcer: 0.45, codes: ['443.9', '440.2'], drugs: {antiplatelet: 0.6}}
  leg ulcer: {share: 0.018, ulcer: 0.4, codes: ['707.1', '707.8', '707.9'], procedures: {'93.57': 0.4}}
  incontinence: {share: 0.04, slope: 1.1, ulcer: 0.35, codes: ['788.3', '787.6'], drugs: {urologic: 0.5}}
  anemia: {share: 0.15, cdiff: 0.2, codes: ['285.9', '280.9', '285.2'], drugs: {hematinic: 0.5}, findings: {Hemoglobin: -3, Iron: -3, RDW: 2, MCV: -2}}
  obesity: {share: 0.17, slope: 0, codes: ['278.0', 'V85.4', '327.23'], findings: {BMI: 4}}
  hypothyroidism: {share: 0.1, slope: 0.4, codes: ['244.9'], drugs: {thyroid: 0.95}, findings: {TSH: 2}}
  reflux: {share: 0.17, slope: 0.3, codes: ['530.81'], drugs: {proton pump inhibitor: 0.65, antacid: 0.25}}
  depression: {share: 0.17, slope: 0.1, codes: ['311', '300.0'], drugs: {antidepressant: 0.85, benzodiazepine: 0.2}}
  epilepsy: {share: 0.04, slope: 0.1, codes: ['345.90'], drugs: {anticonvulsant: 0.95}}
  smoking: {share: 0.18, slope: -0.1, codes: ['305.1', 'V15.82'], drugs: {nicotine: 0.4}}
  alcohol dependence: {share: 0.06, slope: -0.1, codes: ['303.9'], drugs: {vitamin: 0.8, benzodiazepine: 0.4}, findings: {MCV: 2, AST: 2, Magnesium: -2}}
  arthritis: {share: 0.1, codes: ['715.9', '733.00', '724.2', '338.29'], drugs: {nsaid: 0.3, oral opioid: 0.3, gabapentinoid: 0.2}}
  autoimmune disease: {share: 0.03, slope: 0.3, cdiff: 0.2, codes: ['714.0', '710.0'], drugs: {antirheumatic: 0.7, corticosteroid: 0.4}, findings: {ESR: 3}}
  gout: {share: 0.04, codes: ['274.9'], drugs: {gout drug: 0.8}, findings: {Uric acid: 3}}
  urinary obstruction: {share: 0.05, codes: ['788.2', '596'], drugs: {urologic: 0.85}}

# share, icu: the usual chance without and with intensive care; early: the share that begin on arrival there.
complications:
  ventilation: {share: 0, icu: 0.3, early: 0.85, immobility: 1, cdiff: 0.2, ulcer: 0.3, codes: ['518.81', '518.5'], drugs: {sedative: 1, paralytic: 0.5, injected opioid: 0.9, proton pump inhibitor: 0.6}, procedures: {'96.04': 0.9, '96.71 96.72': 1, '96.07': 0.6, '96.6': 0.5, '38.91': 0.5}, findings: {Arterial pO2: -3, Arterial pH: -3}}
  shock: {share: 0, icu: 0.17, early: 0.75, ulcer: 0.3, codes: ['785.52', '785.5', '458'], drugs: {vasopressor: 1, colloid: 0.4, corticosteroid: 0.25}, procedures: {'38.93': 0.8, '00.17': 0.5}, findings: {Lactate: 5, Systolic blood pressure: -3}}
  severe sepsis: {share: 0.012, icu: 0.15, early: 0.55, cdiff: 0.3, ulcer: 0.3, codes: ['995.92', '995.91'], drugs: {carbapenem: 0.4, broad penicillin: 0.5, gram-positive cover: 0.8, antifungal: 0.2}, findings: {WBC: 4, Procalcitonin: 5, Temperature: 3}}
  kidney injury: {share: 0.06, icu: 0.22, early: 0.6, cdiff: 0.3, ulcer: 0.2, codes: ['584.9', '584.5'], procedures: {'39.95': 0.06, '57.94': 0.3}, findings: {Creatinine: 5, BUN: 4}}
  hospital pneumonia: {share: 0.012, icu: 0.12, early: 0.15, ulcer: 0.2, codes: ['482', '507.0', '997.31'], drugs: {cephalosporin: 0.5, broad penicillin: 0.5, gram-positive cover: 0.6}, procedures: {'33.24': 0.3, '87.44': 0.9}, findings: {WBC: 3, Temperature: 3}}
  catheter infection: {share: 0.04, icu: 0.1, early: 0.3, ulcer: 0.15, codes: ['599.0', '996.64', '041'], drugs: {fluoroquinolone: 0.45, cephalosporin: 0.5}, findings: {Urine WBC: 5}}
  delirium: {share: 0.025, icu: 0.15, early: 0.5, immobility: 0.5, codes: ['348.3', '293.0', '780.97'], drugs: {antipsychotic: 0.6}, procedures: {'87.03': 0.4}}
  ileus: {share: 0.015, icu: 0.06, early: 0.3, cdiff: 0.4, codes: ['560.1'], procedures: {'96.07': 0.8, '99.15': 0.3}}
  blood loss: {share: 0.05, icu: 0.16, early: 0.6, ulcer: 0.1, codes: ['285.1'], procedures: {'99.04': 0.7}, findings: {Hemoglobin: -4}}
  coagulopathy: {share: 0.025, icu: 0.1, early: 0.6, ulcer: 0.15, codes: ['287.5', '286'], procedures: {'99.07': 0.25}, findings: {Platelets: -4, Fibrinogen: -3, PTT: 3}}
  thrombosis: {share: 0.015, icu: 0.05, early: 0.3, codes: ['453.4', '415.1'], drugs: {anticoagulant: 0.8}, procedures: {'88.77': 0.8}, findings: {D-dimer: 6}}
  electrolyte disorder: {share: 0.14, icu: 0.3, early: 0.6, cdiff: 0.2, codes: ['276', '275'], drugs: {electrolyte: 0.9}, findings: {Potassium: -3, Sodium: -2, Phosphorus: -2}}
  effusion: {share: 0.025, icu: 0.12, early: 0.4, codes: ['511.9', '518.0'], drugs: {diuretic: 0.5}, procedures: {'34.91': 0.3}}
  candidiasis: {share: 0.01, icu: 0.05, early: 0.2, cdiff: 0.3, ulcer: 0.3, codes: ['112'], drugs: {antifungal: 0.95}}
  prolonged ventilation: {share: 0, icu: 0.04, early: 0, immobility: 0.8, ulcer: 0.4, codes: ['V46.11', '518.84', '359.81'], procedures: {'31.1': 0.9, '43.11': 0.6, '96.6': 0.9}}
  suspected colitis: {share: 0.006, icu: 0.012, early: 0.7, cdiff: 1.6, ulcer: 0.3, codes: ['787.91'], drugs: {enteral vancomycin: 0.55, other antibiotic: 0.3}, findings: {WBC: 3}}
